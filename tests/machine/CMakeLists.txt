# The CPU machine together with the checks on device code, on PTX that is written or generated here.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(machine_test ${sources})
target_compile_options(machine_test PRIVATE -O1)
warpgrind_precompile(machine_test)
target_link_libraries(machine_test PRIVATE warpgrind_cpu warpgrind_core GTest::gmock GTest::gtest_main)
warpgrind_unit_test(machine_test)
