warpgrind_part(race warpgrind_model)
