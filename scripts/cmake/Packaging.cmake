# `cpack` makes a relocatable archive, and `cpack -G DEB` a Debian package.

install(FILES README.md DESTINATION share/doc/dperf)
install(DIRECTORY docs DESTINATION share/doc/dperf)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "dperf maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-19, libomp-19-dev, libopenmpi-dev, libpapi-dev, openmpi-bin, gcc, g++")
include(CPack)
