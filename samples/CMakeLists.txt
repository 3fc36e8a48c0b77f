# The samples are installed as source: users build them with dperf-cc.
file(GLOB sources CONFIGURE_DEPENDS *.c)
dperf_install_files(${DPERF_DATA_DIR}/samples ${sources})
