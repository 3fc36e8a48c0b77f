cmake_minimum_required(VERSION 3.18)
project(dperf VERSION 0.1.0 DESCRIPTION "Predicts the run time of MPI programs on modelled clusters" LANGUAGES C)

option(DPERF_WERROR "Treat warnings in the product's source as errors" OFF)
option(DPERF_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DPERF_INSTRUMENTER "Build dperf-cc and dperf-c++ where Clang 19 to 22 is found" ON)
option(DPERF_REPLAYER "Build the replayer where SimGrid is found" ON)
option(BUILD_TESTING "Build the tests where CUnit is found" ON)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/scripts/cmake")
include(Settings)
include(Dependencies)

foreach(room common instrumenter runtime predictor cli platforms samples tests/bench)
    add_subdirectory(${room})
endforeach()

if(BUILD_TESTING AND CUNIT_FOUND)
    enable_testing()
    add_subdirectory(tests)
endif()

include(RuntimeKit)
include(Packaging)
