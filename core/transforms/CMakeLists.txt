find_package(nlohmann_json 3.11 REQUIRED)

add_library(opdock_transforms SHARED
  agreement.cpp
  autograd/call_node.cpp
  autograd/custom_function.cpp
  autograd/fit.cpp
  autograd/formula_node.cpp
  autograd/grad.cpp
  autograd/handlers.cpp
  autograd/history.cpp
  autograd/leaf.cpp
  autograd/node.cpp
  autograd/pass.cpp
  autograd/region.cpp
  autograd/rerun_node.cpp
  autograd/saved.cpp
  autograd/storage_record.cpp
  capability/capability_mode.cpp
  capability/example_call.cpp
  capability/supports.cpp
  custom/define.cpp
  custom/evaluate.cpp
  custom/expand.cpp
  custom/formulas.cpp
  custom/functions.cpp
  custom/launch.cpp
  custom/shape_rule.cpp
  fake/convert.cpp
  fake/fallback.cpp
  functionalize/functionalized.cpp
  functionalize/functionalizer.cpp
  functionalize/histories.cpp
  functionalize/inverses.cpp
  modes/flop_counter.cpp
  modes/logging.cpp
  modes/mode.cpp
  modes/nan_finder.cpp
  modes/profiler.cpp
  subclass/fallback.cpp
  subclass/logging_tensor.cpp
  subclass/subclass.cpp
  trace/decomposition_table.cpp
  trace/mark.cpp
  trace/outside_memory.cpp
  trace/recorder.cpp
  trace/size_values.cpp
  trace/stand_in.cpp
  trace/trace.cpp
  trace/tracer.cpp)
target_include_directories(opdock_transforms PUBLIC include)
target_link_libraries(opdock_transforms PUBLIC opdock_ir PRIVATE opdock_generator nlohmann_json::nlohmann_json)
# The generator is not optimised, so its copies of standard templates must serve no other library.
target_link_options(opdock_transforms PRIVATE LINKER:--exclude-libs,libopdock_generator.a)
# The conformance kit reads the schemas of plugins' operators through custom/.
add_library(opdock_custom INTERFACE)
target_include_directories(opdock_custom INTERFACE .)
target_link_libraries(opdock_custom INTERFACE opdock_transforms opdock_generator)
# The dispatch table points into the library.
target_link_options(opdock_transforms PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
# Its handlers serve programs that name none of its symbols.
target_link_options(opdock_transforms INTERFACE
  LINKER:--push-state,--no-as-needed,$<TARGET_LINKER_FILE:opdock_transforms>,--pop-state)
