warpgrind_part(wire warpgrind_arch warpgrind_finding ${CMAKE_DL_LIBS})
# A record is rare, and optimising the library that writes it would triple the time that this takes to compile.
set_source_files_properties(wire.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)
