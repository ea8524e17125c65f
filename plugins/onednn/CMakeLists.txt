find_package(dnnl 3 CONFIG QUIET)
find_package(hwy 1.3 CONFIG QUIET)
if(NOT dnnl_FOUND)
  message(STATUS "Opdock: leaving out the onednn plugin, because oneDNN 3.x was not found")
  return()
elseif(NOT hwy_FOUND)
  message(STATUS "Opdock: leaving out the onednn plugin, because Highway 1.3 or newer was not found")
  return()
endif()

opdock_add_plugin(onednn FOLDER ${OPDOCK_PLUGIN_FOLDER} SOURCES
  plugin.cpp
  loops/amax.cpp
  loops/conversions.cpp
  loops/copy.cpp
  loops/factories.cpp
  loops/indexing.cpp
  loops/lines.cpp
  loops/moves.cpp
  loops/pointwise.cpp
  loops/pointwise_floats.cpp
  loops/pointwise_halves.cpp
  loops/pointwise_integers.cpp
  loops/reductions.cpp
  loops/scatters.cpp
  loops/sum_tree.cpp
  loops/sums.cpp
  loops/tiles.cpp)
add_dependencies(opdock_plugins onednn_plugin)
target_include_directories(onednn_plugin PRIVATE .)
target_link_libraries(onednn_plugin PRIVATE DNNL::dnnl hwy::hwy OpenMP::OpenMP_CXX)
# Each target multiplies the time to compile. These are the ones behind `Isa` in backend.hpp.
target_compile_definitions(onednn_plugin PRIVATE
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE2|HWY_NEON_WITHOUT_AES|HWY_EMU128))")
# The element functions say where a product and a sum may be fused.
target_compile_options(onednn_plugin PRIVATE -ffp-contract=off)
set_source_files_properties(
  loops/indexing.cpp loops/scatters.cpp loops/sum_tree.cpp loops/tiles.cpp
  PROPERTIES COMPILE_OPTIONS "${OPDOCK_SHORT_LOOPS}")

add_subdirectory(layers)
