# An ESP-IDF component, or else a plain CMake project with the target driftlet::driftlet.
cmake_minimum_required(VERSION 3.16)

if(COMMAND idf_component_register)
    set(needs "")
    if(EXISTS "$ENV{IDF_PATH}/components/esp_driver_i2c") # from 5.3, for DriftletIdf.h; the core needs nothing
        set(needs esp_driver_i2c esp_driver_uart esp_driver_usb_serial_jtag esp_partition esp_timer)
    endif()
    idf_component_register(SRC_DIRS src INCLUDE_DIRS src REQUIRES ${needs})
    return()
endif()

project(driftlet LANGUAGES C)

file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/src/*.c")
add_library(driftlet STATIC ${sources})
add_library(driftlet::driftlet ALIAS driftlet)
target_include_directories(driftlet PUBLIC src)
target_compile_features(driftlet PUBLIC c_std_99)
