# Language, warnings and the layout that the build tree shares with an installation.

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Commands find their parts relative to themselves (common/base/paths.h), so these do not vary with the distribution.
set(DPERF_PRIVATE_DIR lib/dperf)
set(DPERF_DATA_DIR share/dperf)

if(DPERF_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

# What every target of the product shares. Headers are named from the top: "common/trace/events/event.h".
function(dperf_product target)
    target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
    target_compile_definitions(${target} PUBLIC _GNU_SOURCE DPERF_VERSION="${PROJECT_VERSION}")
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow
        $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes> $<$<BOOL:${DPERF_WERROR}>:-Werror>)
endfunction()

# Puts an executable or a shared library in `directory` of both the build tree and the installation.
function(dperf_install target directory)
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}"
        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}")
    install(TARGETS ${target} RUNTIME DESTINATION ${directory} LIBRARY DESTINATION ${directory})
endfunction()

# The same for files that are used as they are.
function(dperf_install_files directory)
    foreach(file ${ARGN})
        get_filename_component(name "${file}" NAME)
        configure_file("${file}" "${PROJECT_BINARY_DIR}/${directory}/${name}" COPYONLY)
    endforeach()
    install(FILES ${ARGN} DESTINATION ${directory})
endfunction()
