# The samples are installed as source: users build them with dperf-cc.
file(GLOB sources CONFIGURE_DEPENDS *.c)
dperf_install_files(${DPERF_DATA_DIR}/samples ${sources})
dperf_install_files(${DPERF_DATA_DIR}/samples/library library/latencies.c)
dperf_install_files(${DPERF_DATA_DIR}/samples/peers peers/gossip.c peers/Farm.java)

# What those for peers use.
dperf_install_files(include ../runtime/native/peers/dperf_peer.h)
dperf_install_files(${DPERF_DATA_DIR}/java ../runtime/native/peers/DperfPeer.java)

# Never built: it gives the linter their flags.
add_library(sample_flags OBJECT EXCLUDE_FROM_ALL library/latencies.c peers/gossip.c)
target_include_directories(sample_flags PRIVATE "${PROJECT_BINARY_DIR}/include")
target_compile_definitions(sample_flags PRIVATE _GNU_SOURCE)
