find_package(hwy REQUIRED)

warpgrind_part(cpu warpgrind_profile warpgrind_model warpgrind_ptx)
# Only Highway's headers are used, so that checked programs need no further shared library.
target_include_directories(warpgrind_cpu SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
# Lane loops need the vectoriser, and a contracted multiply and add would round differently from the PTX.
target_compile_options(warpgrind_cpu PRIVATE -ffp-contract=off -fno-math-errno -fno-strict-aliasing)

# Without traps to preserve, the compiler may compute both arms of a choice, which lets it vectorise the choice.
# GCC 12's splitting of struct arguments leaves copies in the loops that keep them from being vectorised.
file(GLOB lane_loops CONFIGURE_DEPENDS isa/*_forms.cpp isa/lane_loops.cpp isa/matrix_product.cpp machine/handlers.cpp ops/warp_instructions.cpp
     machine/counters.cpp ops/atomics.cpp ops/warpgroup.cpp)
set_source_files_properties(${lane_loops} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "-fno-trapping-math;$<$<CXX_COMPILER_ID:GNU>:-fno-ipa-sra>;$<$<CONFIG:Release>:-O3>")
