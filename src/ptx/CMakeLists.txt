find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
# Static where there is a choice, so that checked programs need no further shared library.
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)

warpgrind_part(ptx warpgrind_arch ${ZSTD_LIBRARY})
target_include_directories(warpgrind_ptx SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})
