# The project that `dperf add-mpi` builds: runtime.so, for the MPI whose mpicc is the C compiler. KIT is the folder of the
# installation's archives, and LIBRARIES are the shared ones that its other runtimes use.
cmake_minimum_required(VERSION 3.18)
project(dperf_added_mpi C)

get_filename_component(PROJECT_SOURCE_DIR ../../../.. ABSOLUTE)
set(runtime "${PROJECT_SOURCE_DIR}/runtime")
include("${runtime}/mpi/MpiWrappers.cmake")
include("${KIT}/settings.cmake")

dperf_inspect_mpi("${CMAKE_C_COMPILER}" mpi)
dperf_list_c_wrappers("${mpi_FUNCTIONS}" c_wrappers.def ALL)
dperf_list_fortran_wrappers(fortran_wrappers.def)
dperf_list_weak_symbols("${mpi_SYMBOLS}" weak_symbols.h)

file(GLOB sources "${runtime}/mpi/*.c" "${runtime}/native/mpi/*.c")
list(FILTER sources EXCLUDE REGEX "/id_pool.c$")
file(GLOB archives "${KIT}/libdperf_*.a")
add_library(runtime MODULE ${sources})
set_target_properties(runtime PROPERTIES PREFIX "" C_STANDARD 11 C_VISIBILITY_PRESET hidden)
target_compile_definitions(runtime PRIVATE _GNU_SOURCE NDEBUG DPERF_MPI_NAME="${NAME}")
target_compile_options(runtime PRIVATE -O2 -include weak_symbols.h)
target_include_directories(runtime PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}" ${PAPI_INCLUDE_DIRS})
target_link_libraries(runtime PRIVATE -Wl,--as-needed,-z,norelro,-z,defs -Wl,--whole-archive "${KIT}/libcore.a"
    -Wl,--no-whole-archive -Wl,--start-group ${archives} -Wl,--end-group ${LIBRARIES})
