# Libraries that several rooms use. Recording needs only MPI, PAPI and zstd; each other part is left out without its own.

find_package(PkgConfig REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(PAPI REQUIRED IMPORTED_TARGET papi)
pkg_check_modules(ZLIB IMPORTED_TARGET zlib)
pkg_check_modules(JANSSON IMPORTED_TARGET jansson)
pkg_check_modules(LIBXML2 IMPORTED_TARGET libxml-2.0)
pkg_check_modules(YAML IMPORTED_TARGET yaml-0.1)
pkg_check_modules(LIBDW IMPORTED_TARGET libdw)
pkg_check_modules(SIMGRID IMPORTED_TARGET simgrid>=3.32)
pkg_check_modules(CUNIT IMPORTED_TARGET cunit)
