find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_path(LZ4_INCLUDE_DIR lz4.h REQUIRED)
# Static where there is a choice, so that checked programs need no further shared library.
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
find_library(LZ4_LIBRARY NAMES liblz4.a lz4 REQUIRED)

warpgrind_part(ptx warpgrind_arch ${ZSTD_LIBRARY} ${LZ4_LIBRARY})
target_include_directories(warpgrind_ptx SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR} ${LZ4_INCLUDE_DIR})
