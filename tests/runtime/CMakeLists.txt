add_executable(list_instructions list_instructions.cpp)
target_link_libraries(list_instructions PRIVATE warpgrind_cpu)
target_compile_options(list_instructions PRIVATE -O0)
set_target_properties(list_instructions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

add_test(NAME docs/support COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/support_page.py
                                   --build ${PROJECT_BINARY_DIR})
