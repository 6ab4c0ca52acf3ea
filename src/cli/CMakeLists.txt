find_package(CLI11 2.1 REQUIRED)

warpgrind_part(cli ${CMAKE_DL_LIBS} warpgrind_report warpgrind_source CLI11::CLI11)
# Optimising the option parser would double the time that it takes to compile, and gain nothing.
set_source_files_properties(options.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)

add_executable(warpgrind main.cpp)
target_link_libraries(warpgrind PRIVATE warpgrind_cli)

# The man page and the completions come from the option table, by way of the program.
set(share ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions ${share}/fish/vendor_completions.d)
add_custom_command(TARGET warpgrind POST_BUILD
  COMMAND warpgrind manual > ${share}/man/man1/warpgrind.1
  COMMAND warpgrind completion bash > ${share}/bash-completion/completions/warpgrind
  COMMAND warpgrind completion fish > ${share}/fish/vendor_completions.d/warpgrind.fish)

configure_file(checked_build.cmake ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/checked_build.cmake COPYONLY)
configure_file(checked_build.h.in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/checked_build.h COPYONLY)
