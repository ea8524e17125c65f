# opdock_generate(PREFIX SCHEMA... [ONLY LIST] [NAME NAME])
#
# Runs the generator whenever it or a schema changes. It rewrites only the files that differ, so an
# edit to one family compiles little else. Defines:
#
#   PREFIX_generated     a target that anything which includes the headers must depend on
#   PREFIX_GENERATED     the folder, with `host` and `plugin` as include folders inside it
#   PREFIX_SOURCES       the operator library's sources
#
# LIST is a file with the operators of a selective build. NAME replaces PREFIX in the names above.
function(opdock_generate prefix)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ONLY;NAME" "")
  set(schemas ${arg_UNPARSED_ARGUMENTS})
  if(NOT arg_NAME)
    set(arg_NAME ${prefix})
  endif()
  set(only)
  if(arg_ONLY)
    set(only --only ${arg_ONLY})
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  set(sources ${folder}/schemas.cpp ${folder}/derivatives.cpp)
  foreach(schema IN LISTS schemas)
    cmake_path(GET schema STEM LAST_ONLY family)
    list(APPEND sources ${folder}/calls/${family}.cpp)
  endforeach()
  add_custom_command(
    OUTPUT ${folder}/stamp
    BYPRODUCTS
      ${sources}
      ${folder}/host/${prefix}/ops.hpp
      ${folder}/host/${prefix}/decompositions.hpp
      ${folder}/plugin/${prefix}/kernels.h
      ${folder}/plugin/${prefix}/plugin/operators.hpp
      ${folder}/plugin/${prefix}/plugin/pointwise.inc
      ${folder}/conformance_table.cpp
      ${folder}/operators.md
    COMMAND opdock-codegen ${only} ${prefix} ${folder} ${schemas}
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}/stamp
    DEPENDS opdock-codegen ${schemas} ${arg_ONLY}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Generating the ${arg_NAME} operators"
    VERBATIM)
  add_custom_target(${arg_NAME}_generated DEPENDS ${folder}/stamp)
  set(${arg_NAME}_GENERATED ${folder} CACHE INTERNAL "")
  set(${arg_NAME}_SOURCES ${sources} PARENT_SCOPE)
endfunction()
