# This folder is also a project of its own, which needs only an installed Opdock.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(sim C)
  find_package(opdock REQUIRED)
  set(OPDOCK_PLUGIN_FOLDER ${PROJECT_BINARY_DIR})
endif()

# Builds the simulator as the plugin `name`. Under a second name it stands for a second vendor.
function(opdock_add_sim name folder)
  set(sources
    copies.c elements.c fault.c indexing.c launch.c matmul.c memory.c options.c plugin.c pointwise.c
    random.c reductions.c sorting.c streams.c transfers.c walk.c)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  opdock_add_plugin(${name} SOURCES ${sources} FOLDER ${folder})
  find_package(Threads REQUIRED)
  target_link_libraries(${name}_plugin PRIVATE Threads::Threads m)
  target_compile_definitions(${name}_plugin PRIVATE SIM_NAME="${name}" _POSIX_C_SOURCE=200809L)
  target_compile_options(${name}_plugin PRIVATE -Wpedantic -ffp-contract=off -fno-math-errno)
  set_target_properties(${name}_plugin PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
endfunction()

opdock_add_sim(sim ${OPDOCK_PLUGIN_FOLDER})
if(TARGET opdock_plugins)
  add_dependencies(opdock_plugins sim_plugin)
endif()
