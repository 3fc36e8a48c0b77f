file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(dperf_trace STATIC ${sources})
dperf_product(dperf_trace)
target_link_libraries(dperf_trace PUBLIC dperf_base PRIVATE PkgConfig::ZSTD)
