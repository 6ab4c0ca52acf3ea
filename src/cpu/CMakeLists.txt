find_package(hwy REQUIRED)

warpgrind_part(cpu warpgrind_model warpgrind_ptx hwy::hwy)
# Lane loops need the vectoriser, and a contracted multiply and add would round differently from the PTX.
target_compile_options(warpgrind_cpu PRIVATE -ffp-contract=off -fno-math-errno -fno-strict-aliasing)
