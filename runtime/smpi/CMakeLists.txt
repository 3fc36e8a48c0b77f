# lib/dperf/dperf-smpi runs and records all ranks of a program that SimGrid's compilers built.

find_program(DPERF_PATH_OF_smpicc smpicc HINTS "${SIMGRID_PREFIX}/bin")
mark_as_advanced(DPERF_PATH_OF_smpicc)
if(NOT (SIMGRID_FOUND AND LIBDW_FOUND AND DPERF_PATH_OF_smpicc))
    message(STATUS "SimGrid or libdw is missing: dperf will not record under SMPI")
    return()
endif()

execute_process(COMMAND "${DPERF_PATH_OF_smpicc}" -E -c "${CMAKE_CURRENT_SOURCE_DIR}/../mpi/declarations.h"
    OUTPUT_VARIABLE declarations COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "PMPI_[A-Z][a-z_]+" functions "${declarations}")
dperf_list_c_wrappers("${functions}" "${CMAKE_CURRENT_BINARY_DIR}/c_wrappers.def")
dperf_list_fortran_wrappers("${CMAKE_CURRENT_BINARY_DIR}/fortran_wrappers.def")

# The rest of the runtime is compiled again, since what is local to a rank lies elsewhere.
file(GLOB reused CONFIGURE_DEPENDS ../sampler/*.c ../recorder/*.c ../recorder/signature/*.c ../mpi/*.c)
file(GLOB own CONFIGURE_DEPENDS *.c)

add_executable(dperf-smpi ${own} ${reused})
dperf_runtime_part(dperf-smpi)
set_target_properties(dperf-smpi PROPERTIES ENABLE_EXPORTS ON)
target_compile_definitions(dperf-smpi PRIVATE DPERF_SMPI)
target_include_directories(dperf-smpi PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(dperf-smpi SYSTEM PRIVATE "${SIMGRID_INCLUDEDIR}/smpi")
target_link_libraries(dperf-smpi PRIVATE dperf_simgrid_mends dperf_debug_info PkgConfig::SIMGRID)
dperf_install(dperf-smpi ${DPERF_PRIVATE_DIR})
add_dependencies(runtimes dperf-smpi)
