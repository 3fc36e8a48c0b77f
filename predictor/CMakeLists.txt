file(GLOB sources CONFIGURE_DEPENDS estimate/*.c)
add_library(dperf_estimate STATIC ${sources})
dperf_product(dperf_estimate)
target_link_libraries(dperf_estimate PUBLIC dperf_cost)

# The library prepares a replay and reads its outcome. Only the replayer, a program of its own, links SimGrid.
if(NOT (LIBXML2_FOUND AND YAML_FOUND))
    add_subdirectory(report)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c platform/*.c platform/sheets/*.c calibration/*.c compute/*.c replay/*.c replay/jump/*.c
    replay/mpi/*.c studies/*.c)
add_library(dperf_predictor STATIC ${sources})
dperf_product(dperf_predictor)
target_link_libraries(dperf_predictor PUBLIC dperf_trace dperf_base PkgConfig::LIBXML2 PRIVATE PkgConfig::YAML)

add_subdirectory(calibration/probe)
add_subdirectory(report)
add_subdirectory(extrapolation)
add_subdirectory(library)

if(NOT (DPERF_REPLAYER AND SIMGRID_FOUND))
    message(STATUS "The replayer is not built: dperf will not predict")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS replay/replayer/*.c)
add_library(dperf_replayer OBJECT ${sources})
dperf_product(dperf_replayer)
target_link_libraries(dperf_replayer PUBLIC dperf_predictor PkgConfig::SIMGRID)
add_executable(dperf-replay)
dperf_install(dperf-replay ${DPERF_PRIVATE_DIR})
target_link_libraries(dperf-replay PRIVATE dperf_replayer dperf_simgrid_mends)
target_link_options(dperf-replay PRIVATE LINKER:--as-needed)
