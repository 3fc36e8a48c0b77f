file(GLOB sources CONFIGURE_DEPENDS *.c clustering/*.c formats/*.c import/*.c)
add_library(dperf_trace STATIC ${sources})
dperf_product(dperf_trace)
target_link_libraries(dperf_trace PUBLIC dperf_support PRIVATE PkgConfig::ZSTD)
