# opdock_add_plugin(NAME SOURCES FILE... [SCHEMAS FILE...] [FOLDER PATH])
#
# Builds the plugin NAME as the target NAME_plugin: libNAME.so and its manifest NAME.plugin.yaml, in
# FOLDER or else in the current binary folder. The library exports its entry and nothing else.
#
# SCHEMAS define operators of the plugin's own. Its sources can then include <NAME/kernels.h> or
# <NAME/plugin/operators.hpp>, and a program that links the target NAME_ops can include <NAME/ops.hpp>.
function(opdock_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FOLDER "SOURCES;SCHEMAS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES OR "SCHEMAS" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "usage: opdock_add_plugin(NAME SOURCES FILE... [SCHEMAS FILE...] [FOLDER PATH])")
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
  if(arg_SCHEMAS)
    _opdock_add_schemas(${name} ${arg_SCHEMAS})
  endif()

  get_target_property(abi opdock::plugin OPDOCK_ABI_VERSION)
  file(GENERATE
    OUTPUT $<TARGET_FILE_DIR:${target}>/${name}.plugin.yaml
    CONTENT "name: ${name}\nlibrary: $<TARGET_FILE_NAME:${target}>\nabi: {min: ${abi}, max: ${abi}}\n")
endfunction()

function(_opdock_add_schemas name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_schemas/generated)
  get_target_property(builtin opdock::plugin OPDOCK_SCHEMAS)
  set(schemas)
  foreach(schema IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH schema NORMALIZE)
    list(APPEND schemas ${schema})
  endforeach()
  add_custom_command(
    OUTPUT ${folder}/stamp
    BYPRODUCTS
      ${folder}/host/${name}/ops.hpp
      ${folder}/plugin/${name}/kernels.h
      ${folder}/plugin/${name}/plugin/operators.hpp
    COMMAND opdock::codegen --plugin ${name} ${folder} ${builtin} ${schemas}
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}/stamp
    DEPENDS opdock::codegen ${schemas}
    COMMENT "Generating the operators of ${name}"
    VERBATIM)
  add_custom_target(${name}_generated DEPENDS ${folder}/stamp)
  add_dependencies(${name}_plugin ${name}_generated)
  target_include_directories(${name}_plugin PRIVATE ${folder}/plugin)

  add_library(${name}_ops INTERFACE)
  add_dependencies(${name}_ops ${name}_generated)
  target_include_directories(${name}_ops INTERFACE ${folder}/host)
  target_link_libraries(${name}_ops INTERFACE opdock::opdock)
endfunction()
