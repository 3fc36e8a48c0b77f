file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(dperf_cost STATIC ${sources})
dperf_product(dperf_cost)
target_link_libraries(dperf_cost PUBLIC dperf_trace dperf_base)
