warpgrind_part(memory warpgrind_ptx)
