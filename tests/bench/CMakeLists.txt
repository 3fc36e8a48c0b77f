# Tools that the benchmarks in this folder run from the build tree. They are not installed.
foreach(tool grid_trace recluster writer_cost)
    add_executable(${tool} ${tool}.c)
    dperf_product(${tool})
    target_link_libraries(${tool} PRIVATE dperf_trace)
endforeach()

if(TARGET dperf_predictor)
    foreach(tool collectives copied_rank)
        add_executable(${tool} ${tool}.c)
        dperf_product(${tool})
        target_link_libraries(${tool} PRIVATE dperf_predictor)
    endforeach()
endif()
