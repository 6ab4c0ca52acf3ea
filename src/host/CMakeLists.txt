warpgrind_part(host warpgrind_model ${CMAKE_DL_LIBS})
