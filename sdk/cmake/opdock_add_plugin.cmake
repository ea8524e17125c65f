# opdock_add_plugin(NAME SOURCES FILE... [FOLDER PATH])
#
# Builds the plugin NAME as the target NAME_plugin: libNAME.so and its manifest NAME.plugin.yaml, in
# FOLDER or else in the current binary folder. The library exports its entry and nothing else.
function(opdock_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FOLDER SOURCES)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: opdock_add_plugin(NAME SOURCES FILE... [FOLDER PATH])")
  endif()
  if(NOT arg_FOLDER)
    set(arg_FOLDER ${CMAKE_CURRENT_BINARY_DIR})
  endif()

  set(target ${name}_plugin)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin_exports.map)
  add_library(${target} MODULE ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE opdock::plugin)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${arg_FOLDER}
    LINK_DEPENDS ${exports}
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden)

  get_target_property(abi opdock::plugin OPDOCK_ABI_VERSION)
  file(GENERATE
    OUTPUT $<TARGET_FILE_DIR:${target}>/${name}.plugin.yaml
    CONTENT "name: ${name}\nlibrary: $<TARGET_FILE_NAME:${target}>\nabi: {min: ${abi}, max: ${abi}}\n")
endfunction()
