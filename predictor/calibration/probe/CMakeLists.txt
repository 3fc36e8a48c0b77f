# `dperf calibrate` launches lib/dperf/dperf-probe-NAME, where NAME is an MPI that the runtime is built for.

pkg_check_modules(HWLOC IMPORTED_TARGET hwloc>=2.0)
if(NOT HWLOC_FOUND)
    message(STATUS "hwloc is missing: dperf will not calibrate")
    return()
endif()

find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_custom_target(probes)
foreach(mpi openmpi mpich)
    if(TARGET dperf-${mpi})
        add_executable(dperf-probe-${mpi} ${sources})
        dperf_product(dperf-probe-${mpi})
        dperf_install(dperf-probe-${mpi} ${DPERF_PRIVATE_DIR})
        target_link_libraries(dperf-probe-${mpi} PRIVATE dperf_base PkgConfig::HWLOC Threads::Threads
            $<TARGET_PROPERTY:dperf-${mpi},MPI_LINK_FLAGS>)
        target_include_directories(dperf-probe-${mpi} SYSTEM PRIVATE $<TARGET_PROPERTY:dperf-${mpi},MPI_INCLUDES>)
        add_dependencies(probes dperf-probe-${mpi})
    endif()
endforeach()
