cmake_minimum_required(VERSION 3.25)
project(acme @LANGUAGES@)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(opdock REQUIRED)

# The target acme_plugin. It makes libacme.so and its manifest, acme.plugin.yaml.
opdock_add_plugin(acme SOURCES @SOURCE@)
target_compile_options(acme_plugin PRIVATE -Wall)
target_link_libraries(acme_plugin PRIVATE m)

enable_testing()
add_test(NAME conform
  COMMAND opdock::cli conform $<TARGET_FILE:acme_plugin>
    --config ${PROJECT_SOURCE_DIR}/opdock.yaml
    --expected-failures ${PROJECT_SOURCE_DIR}/expected_failures.yaml)
