# `dperf record` preloads lib/dperf/libdperf-NAME.so, where NAME is an MPI, or "none" for programs without one.

set(DPERF_MPI_COMPILERS "" CACHE STRING "The mpicc of each MPI to record; by default those on PATH")
find_package(Threads REQUIRED)
include(mpi/MpiWrappers.cmake)

# These replace functions of the C library, so they go only into the preloaded libraries.
file(GLOB interposers CONFIGURE_DEPENDS native/exits.c)
file(GLOB sources CONFIGURE_DEPENDS sampler/*.c recorder/*.c mpi/id_pool.c native/*.c)
list(REMOVE_ITEM sources ${interposers})

function(dperf_runtime_part target)
    dperf_product(${target})
    target_link_libraries(${target} PUBLIC dperf_cost dperf_trace dperf_base PkgConfig::PAPI Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

add_library(dperf_runtime_core OBJECT ${sources})
add_library(dperf_runtime_interposers OBJECT ${interposers})
add_library(dperf_runtime STATIC $<TARGET_OBJECTS:dperf_runtime_core>)
foreach(target dperf_runtime_core dperf_runtime_interposers dperf_runtime)
    dperf_runtime_part(${target})
endforeach()

file(GLOB isolation CONFIGURE_DEPENDS isolation/*.c)
add_library(dperf_isolation STATIC ${isolation})
dperf_product(dperf_isolation)
target_link_libraries(dperf_isolation PUBLIC dperf_base)

# What runs inside the `dperf` command, around the ranks.
file(GLOB session CONFIGURE_DEPENDS session/*.c)
add_library(dperf_session STATIC ${session})
dperf_product(dperf_session)
target_link_libraries(dperf_session PUBLIC dperf_safety dperf_trace dperf_isolation)

add_executable(dperf-launch native/launch/main.c)
dperf_product(dperf-launch)
target_link_libraries(dperf-launch PRIVATE dperf_isolation)
dperf_install(dperf-launch ${DPERF_PRIVATE_DIR})
add_custom_target(runtimes DEPENDS dperf-launch)

function(dperf_preloaded_library name)
    add_library(dperf-${name} MODULE ${ARGN})
    dperf_runtime_part(dperf-${name})
    target_link_libraries(dperf-${name} PRIVATE dperf_runtime_core dperf_runtime_interposers)
    target_link_options(dperf-${name} PRIVATE LINKER:-z,defs LINKER:--as-needed)
    dperf_install(dperf-${name} ${DPERF_PRIVATE_DIR})
    add_dependencies(runtimes dperf-${name})
endfunction()

dperf_preloaded_library(none native/serial/main.c)

file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.c native/mpi/*.c)
list(REMOVE_ITEM mpi_sources ${sources})
dperf_list_fortran_wrappers("${CMAKE_CURRENT_BINARY_DIR}/fortran_wrappers.def")
dperf_find_mpi_compilers(compilers)
set(found "")
foreach(compiler ${compilers})
    dperf_inspect_mpi("${compiler}" mpi)
    if(mpi_NAME AND NOT TARGET dperf-${mpi_NAME})
        set(generated "${CMAKE_CURRENT_BINARY_DIR}/${mpi_NAME}")
        dperf_list_c_wrappers("${mpi_FUNCTIONS}" "${generated}/c_wrappers.def" ALL)
        dperf_preloaded_library(${mpi_NAME} ${mpi_sources})
        target_compile_definitions(dperf-${mpi_NAME} PRIVATE DPERF_MPI_NAME="${mpi_NAME}")
        target_include_directories(dperf-${mpi_NAME} PRIVATE "${generated}" "${CMAKE_CURRENT_BINARY_DIR}")
        target_include_directories(dperf-${mpi_NAME} SYSTEM PRIVATE ${mpi_INCLUDES})
        target_link_libraries(dperf-${mpi_NAME} PRIVATE ${mpi_LINK_FLAGS})
        set_target_properties(dperf-${mpi_NAME} PROPERTIES # for the calibration probe
            MPI_INCLUDES "${mpi_INCLUDES}" MPI_LINK_FLAGS "${mpi_LINK_FLAGS}")
        list(APPEND found ${mpi_NAME})
    endif()
endforeach()
if(NOT found)
    message(FATAL_ERROR "No MPI was found. Install Open MPI or MPICH, or set DPERF_MPI_COMPILERS to an mpicc.")
endif()
message(STATUS "dperf will record programs of: ${found}")

add_subdirectory(smpi)
