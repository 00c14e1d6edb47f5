# For ports that build with CMake: USER_C_MODULES=/path/to/firmware/micropython/micropython.cmake
get_filename_component(DRIFTLET_SOURCE ${CMAKE_CURRENT_LIST_DIR}/../src ABSOLUTE)
file(GLOB DRIFTLET_FILES ${CMAKE_CURRENT_LIST_DIR}/driftlet/*.c ${DRIFTLET_SOURCE}/*.c)

add_library(usermod_driftlet INTERFACE)
target_sources(usermod_driftlet INTERFACE ${DRIFTLET_FILES})
target_include_directories(usermod_driftlet INTERFACE ${DRIFTLET_SOURCE})
target_link_libraries(usermod INTERFACE usermod_driftlet)
