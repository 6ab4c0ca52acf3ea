warpgrind_part(finding ${CMAKE_DL_LIBS})
