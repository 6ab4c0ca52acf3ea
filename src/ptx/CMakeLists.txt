warpgrind_part(ptx warpgrind_arch)
