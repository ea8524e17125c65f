add_library(opdock_generator STATIC
  cases.cpp
  derivative.cpp
  emit_api.cpp
  emit_calls.cpp
  emit_conformance.cpp
  emit_derivatives.cpp
  emit_kernels.cpp
  emit_page.cpp
  emit_schemas.cpp
  entry.cpp
  expression.cpp
  fields.cpp
  library.cpp
  plugin/emit_plugin.cpp
  plugin/overloads.cpp
  plugin/plugin_schemas.cpp
  plugin/shape_patterns.cpp
  plugin/syntax.cpp
  plugin/term.cpp
  rule_calls.cpp
  selection.cpp
  tolerance.cpp
  types.cpp
  uses.cpp)
target_include_directories(opdock_generator PUBLIC .)
target_link_libraries(opdock_generator PUBLIC opdock_text)
# It runs for milliseconds, and everything else waits for it to compile.
target_compile_options(opdock_generator PRIVATE -O0)

add_executable(opdock-codegen main.cpp)
add_executable(opdock::codegen ALIAS opdock-codegen)
target_link_libraries(opdock-codegen PRIVATE opdock_generator)
target_compile_options(opdock-codegen PRIVATE -O0)
