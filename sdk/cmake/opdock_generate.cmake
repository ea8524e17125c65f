# opdock_generate(PREFIX SCHEMA...)
#
# Runs the generator whenever it or a schema changes. It rewrites only the files that differ, so an
# edit to one family compiles little else. Defines:
#
#   PREFIX_generated     a target that anything which includes the headers must depend on
#   PREFIX_GENERATED     the folder, with `host` and `plugin` as include folders inside it
#   PREFIX_SOURCES       the operator library's sources
function(opdock_generate prefix)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  set(sources ${folder}/schemas.cpp ${folder}/derivatives.cpp)
  foreach(schema IN LISTS ARGN)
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
    COMMAND opdock-codegen ${prefix} ${folder} ${ARGN}
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}/stamp
    DEPENDS opdock-codegen ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Generating the ${prefix} operators"
    VERBATIM)
  add_custom_target(${prefix}_generated DEPENDS ${folder}/stamp)
  set(${prefix}_GENERATED ${folder} CACHE INTERNAL "")
  set(${prefix}_SOURCES ${sources} PARENT_SCOPE)
endfunction()
