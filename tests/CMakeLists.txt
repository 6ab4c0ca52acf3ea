find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

file(GLOB ui_cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ui/*/*.cu)
list(FILTER ui_cases EXCLUDE REGEX "\\.part\\.cu$")
foreach(case IN LISTS ui_cases)
  string(REGEX REPLACE "\\.cu$" "" name ${case})
  add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/ui/run.py
                                --warpgrind $<TARGET_FILE:warpgrind> --case ${CMAKE_CURRENT_SOURCE_DIR}/${case})
endforeach()

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(script IN LISTS cli_tests)
  cmake_path(GET script STEM name)
  add_test(NAME cli/${name} COMMAND Python3::Interpreter ${script})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT WARPGRIND=$<TARGET_FILE:warpgrind>)
endforeach()

add_test(NAME random COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/random/run.py
                             --warpgrind $<TARGET_FILE:warpgrind>)

add_subdirectory(gpu)
add_subdirectory(isa)
add_subdirectory(machine)
add_subdirectory(runtime)
