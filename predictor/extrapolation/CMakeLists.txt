file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(dperf_extrapolation STATIC ${sources})
dperf_product(dperf_extrapolation)
target_link_libraries(dperf_extrapolation PUBLIC dperf_report dperf_predictor m)
