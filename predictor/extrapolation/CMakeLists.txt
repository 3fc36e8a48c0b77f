if(NOT TARGET dperf_predictor)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c compute/*.c formulas/*.c model/*.c unfolding/*.c)
add_library(dperf_extrapolation STATIC ${sources})
dperf_product(dperf_extrapolation)
target_link_libraries(dperf_extrapolation PUBLIC dperf_report dperf_predictor m)
