# find_package(dperf) gives the target dperf::dperf.
if(NOT TARGET dperf::dperf)
    get_filename_component(dperf_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
    add_library(dperf::dperf SHARED IMPORTED)
    set_target_properties(dperf::dperf PROPERTIES
        IMPORTED_LOCATION "${dperf_PREFIX}/lib/libdperf.so.0" INTERFACE_INCLUDE_DIRECTORIES "${dperf_PREFIX}/include")
endif()
