file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(dperf_support STATIC ${sources})
dperf_product(dperf_support)
target_link_libraries(dperf_support PUBLIC m)
