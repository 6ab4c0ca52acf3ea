warpgrind_part(finding)
