# lib/libdperf.so, with the files by which pkg-config and CMake find it wherever the installation is moved.
add_library(dperf_library SHARED dperf.c)
dperf_product(dperf_library)
dperf_install(dperf_library lib)
set_target_properties(dperf_library PROPERTIES OUTPUT_NAME dperf SOVERSION 0)
target_link_libraries(dperf_library PRIVATE dperf_predictor ${CMAKE_DL_LIBS})
target_link_options(dperf_library PRIVATE LINKER:-z,defs LINKER:--exclude-libs,ALL)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(dperf-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(dperf.pc.in dperf.pc @ONLY)
dperf_install_files(include dperf.h)
dperf_install_files(lib/pkgconfig "${CMAKE_CURRENT_BINARY_DIR}/dperf.pc")
dperf_install_files(lib/cmake/dperf dperf-config.cmake "${CMAKE_CURRENT_BINARY_DIR}/dperf-config-version.cmake")
