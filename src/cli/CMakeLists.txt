find_package(CLI11 2.1 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

warpgrind_part(cli warpgrind_report warpgrind_source CLI11::CLI11)
target_include_directories(warpgrind_cli PRIVATE ${XXHASH_INCLUDE_DIR})
# Optimising the option parser would double the time that it takes to compile, and gain nothing.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(warpgrind main.cpp)
target_link_libraries(warpgrind PRIVATE warpgrind_cli)
configure_file(checked_build.cmake ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/checked_build.cmake COPYONLY)
configure_file(checked_build.h.in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/checked_build.h COPYONLY)
