warpgrind_part(host warpgrind_model ${CMAKE_DL_LIBS})
# It reads AddressSanitizer's shadow memory, which has no shadow of its own.
set_source_files_properties(shadow.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fno-sanitize=address)
