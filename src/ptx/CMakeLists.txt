warpgrind_part(ptx)
