add_library(isa_cases STATIC cases.cpp inputs.cpp kernel.cpp recording.cpp)
target_link_libraries(isa_cases PUBLIC warpgrind_cpu)

add_executable(isa_replay_test replay_test.cpp)
target_compile_definitions(isa_replay_test PRIVATE RECORDING="${CMAKE_CURRENT_SOURCE_DIR}/recorded.txt")
target_link_libraries(isa_replay_test PRIVATE isa_cases GTest::gtest_main)
warpgrind_unit_test(isa_replay_test)

add_executable(isa_record record.cpp)
target_link_libraries(isa_record PRIVATE isa_cases warpgrind_gpu)
target_compile_options(isa_record PRIVATE -O0)
set_target_properties(isa_record PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
