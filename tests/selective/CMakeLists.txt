# What OPDOCK_OPERATORS builds, for the operators of one model. Only the generated code and the
# reference plugin depend on the list, so the rest of the library's objects are the main build's.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/lib)
set(list ${CMAKE_CURRENT_BINARY_DIR}/operators.txt)
set(models ${PROJECT_SOURCE_DIR}/tests/fixtures/models)
add_custom_command(
  OUTPUT ${list}
  COMMAND opdock_cli deps ${models}/bert.pt2 --backend reference > ${list}.new
  COMMAND ${CMAKE_COMMAND} -E rename ${list}.new ${list}
  DEPENDS opdock_cli opdock_ops reference_plugin ${models}/bert.pt2
  VERBATIM)
file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/*.yaml)
opdock_generate(opdock ${schemas} NAME selective ONLY ${list})

add_library(selective_ops SHARED
  ${selective_SOURCES} "$<FILTER:$<TARGET_OBJECTS:opdock_ops>,EXCLUDE,/generated/>")
target_include_directories(selective_ops PRIVATE $<TARGET_PROPERTY:opdock_ops,INCLUDE_DIRECTORIES>)
target_link_libraries(selective_ops PRIVATE opdock_core)
target_compile_options(selective_ops PRIVATE ${OPDOCK_SHORT_LOOPS})
target_link_options(selective_ops PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(selective_ops PROPERTIES
  OUTPUT_NAME opdock_ops LIBRARY_OUTPUT_DIRECTORY ${folder} BUILD_WITH_INSTALL_RPATH ON)

get_target_property(sources reference_plugin SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/plugins/reference/)
opdock_add_plugin(selective SOURCES ${sources} FOLDER ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(selective_plugin BEFORE PRIVATE ${selective_GENERATED}/plugin)
target_compile_options(selective_plugin PRIVATE -ffp-contract=off)

foreach(target selective_ops selective_plugin)
  add_dependencies(${target} selective_generated)
  target_compile_options(${target} PRIVATE ${OPDOCK_SELECTIVE_COMPILE_OPTIONS})
  target_link_options(${target} PRIVATE ${OPDOCK_SELECTIVE_LINK_OPTIONS})
endforeach()

add_test(NAME SelectiveBuild.IsSmallerRunsItsModelAndRefusesAnother
  COMMAND ${CMAKE_COMMAND}
    -DBUILD=${PROJECT_BINARY_DIR} -DMODELS=${models} -DCOPY=${CMAKE_CURRENT_BINARY_DIR}/copy
    -DOPS=$<TARGET_FILE:selective_ops> -DREFERENCE=$<TARGET_FILE:selective_plugin>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
