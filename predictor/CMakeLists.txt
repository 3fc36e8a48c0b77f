# The library prepares a replay and reads its outcome. Only the replayer, a program of its own, links SimGrid.
if(NOT LIBXML2_FOUND)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c calibration/*.c jump/*.c platform/*.c whatif/*.c)
add_library(dperf_predictor STATIC ${sources})
dperf_product(dperf_predictor)
target_link_libraries(dperf_predictor PUBLIC dperf_trace dperf_support PkgConfig::LIBXML2)

add_subdirectory(calibration/probe)

if(NOT (DPERF_REPLAYER AND SIMGRID_FOUND))
    message(STATUS "The replayer is not built: dperf will not predict")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS replay/*.c)
add_executable(dperf-replay ${sources})
dperf_product(dperf-replay)
dperf_install(dperf-replay ${DPERF_PRIVATE_DIR})
target_link_libraries(dperf-replay PRIVATE dperf_predictor dperf_simgrid_mends PkgConfig::SIMGRID)
target_link_options(dperf-replay PRIVATE LINKER:--as-needed)
