file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(dperf_analysis STATIC ${sources})
dperf_product(dperf_analysis)
target_link_libraries(dperf_analysis PUBLIC dperf_support)
