warpgrind_part(model warpgrind_ptx)
