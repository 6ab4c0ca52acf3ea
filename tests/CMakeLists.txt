find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

file(GLOB ui_cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ui/*/*.cu)
list(FILTER ui_cases EXCLUDE REGEX "\\.part\\.cu$")
foreach(case IN LISTS ui_cases)
  string(REGEX REPLACE "\\.cu$" "" name ${case})
  add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/ui/run.py
                                --warpgrind $<TARGET_FILE:warpgrind> --case ${CMAKE_CURRENT_SOURCE_DIR}/${case})
endforeach()

# Each class is a test of its own, so that one that is skipped shows as skipped. A name that ends in `Test` is a base.
file(GLOB scripts CONFIGURE_DEPENDS */test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/([^/]+)/test_([^/]+)\\.py$" "\\1/\\2" name ${script})
  file(STRINGS ${script} classes REGEX "^class [A-Za-z0-9]+\\(")
  list(FILTER classes EXCLUDE REGEX "^class [A-Za-z]+Test\\(")
  list(TRANSFORM classes REPLACE "^class ([A-Za-z0-9]+).*" "\\1")
  foreach(class IN LISTS classes)
    add_test(NAME ${name}/${class} COMMAND Python3::Interpreter ${script} ${class})
    set_tests_properties(${name}/${class} PROPERTIES ENVIRONMENT WARPGRIND=$<TARGET_FILE:warpgrind> SKIP_RETURN_CODE 77)
  endforeach()
endforeach()

add_test(NAME random COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/random/run.py
                             --warpgrind $<TARGET_FILE:warpgrind>)
set_tests_properties(random PROPERTIES ENVIRONMENT WARPGRIND_DEBUG=verify)

add_subdirectory(gpu)
add_subdirectory(isa)
add_subdirectory(machine)
add_subdirectory(runtime)
