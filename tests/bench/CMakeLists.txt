# Tools that the benchmarks in this folder run from the build tree. They are not installed.
foreach(tool grid_trace recluster writer_cost)
    add_executable(${tool} ${tool}.c)
    dperf_product(${tool})
    target_link_libraries(${tool} PRIVATE dperf_trace)
endforeach()

if(TARGET dperf_predictor)
    add_executable(collectives collectives.c)
    dperf_product(collectives)
    target_link_libraries(collectives PRIVATE dperf_predictor)
endif()
