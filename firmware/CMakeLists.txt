# An ESP-IDF component, or else a plain CMake project with the target driftlet::driftlet.
cmake_minimum_required(VERSION 3.16)

if(COMMAND idf_component_register)
    idf_component_register(SRC_DIRS src INCLUDE_DIRS src)
    return()
endif()

project(driftlet LANGUAGES C)

file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/src/*.c")
add_library(driftlet STATIC ${sources})
add_library(driftlet::driftlet ALIAS driftlet)
target_include_directories(driftlet PUBLIC src)
target_compile_features(driftlet PUBLIC c_std_99)
