# NAME.xml is the platform NAME.
file(GLOB presets CONFIGURE_DEPENDS *.xml)
dperf_install_files(${DPERF_DATA_DIR}/platforms ${presets})
