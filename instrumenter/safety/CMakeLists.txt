# `dperf record` needs this room too, so it builds without Clang.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(dperf_safety STATIC ${sources})
dperf_product(dperf_safety)
target_link_libraries(dperf_safety PUBLIC dperf_base)
