cmake_minimum_required(VERSION 3.16)

# Where it lies in the library, this example takes the library around it as a component.
if(NOT EXISTS "${CMAKE_CURRENT_LIST_DIR}/components/driftlet")
    get_filename_component(EXTRA_COMPONENT_DIRS "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
endif()

include($ENV{IDF_PATH}/tools/cmake/project.cmake)
project(driftlet_watch)
