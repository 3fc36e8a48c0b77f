file(GLOB sources CONFIGURE_DEPENDS *.c mpi/*.c)
add_library(dperf_model STATIC ${sources})
dperf_product(dperf_model)
target_link_libraries(dperf_model PUBLIC dperf_trace dperf_support)
