opdock_add_plugin(reference
  SOURCES
    copies.cpp elements.cpp factories.cpp indexing.cpp matmul.cpp norms.cpp plugin.cpp pointwise.cpp
    reductions.cpp windows.cpp
  FOLDER ${OPDOCK_PLUGIN_FOLDER})
# With no fused multiply-add, the arithmetic rounds the same way on every processor.
target_compile_options(reference_plugin PRIVATE -ffp-contract=off)
add_dependencies(opdock_plugins reference_plugin)
