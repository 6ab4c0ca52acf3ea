add_executable(instrument_ptx instrument_ptx.cpp)
target_link_libraries(instrument_ptx PRIVATE warpgrind_gpu)
set_target_properties(instrument_ptx PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

add_executable(twin_test twin_test.cpp)
target_compile_options(twin_test PRIVATE -O0)
target_link_libraries(twin_test PRIVATE warpgrind_gpu warpgrind_cpu warpgrind_checks GTest::gmock GTest::gtest_main)
warpgrind_unit_test(twin_test)
