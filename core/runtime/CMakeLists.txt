# Errors, signatures and YAML reading, which the generator uses too.
add_library(opdock_text STATIC error.cpp text/signature.cpp text/yaml_file.cpp)
target_include_directories(opdock_text PUBLIC include text/include)
target_link_libraries(opdock_text PUBLIC opdock_abi fmt::fmt yaml-cpp::yaml-cpp)

add_library(opdock_core SHARED
  config.cpp
  describe.cpp
  device/api.cpp
  device/block_cache.cpp
  device/driver.cpp
  device/launch.cpp
  device/queue.cpp
  device/tensors.cpp
  device/transfer.cpp
  dlpack.cpp
  host.cpp
  kernel_offer.cpp
  lineup.cpp
  loader.cpp
  log.cpp
  manifest.cpp
  mode_stack.cpp
  operator.cpp
  operator_offer.cpp
  plan.cpp
  pool.cpp
  prepared_cache.cpp
  reach.cpp
  registry.cpp
  router.cpp
  shared_library.cpp
  symbolic/describe.cpp
  symbolic/fake_tensor.cpp
  symbolic/guards.cpp
  symbolic/polynomial.cpp
  symbolic/prove.cpp
  symbolic/rewrite.cpp
  symbolic/shape_env.cpp
  symbolic/solver.cpp
  symbolic/sym_int.cpp
  table/call_device.cpp
  table/definition.cpp
  table/dispatch.cpp
  table/dump.cpp
  table/handler.cpp
  table/library.cpp
  table/patch.cpp
  table/table.cpp
  tensor.cpp
  tensor_memory.cpp
  value.cpp
  watcher.cpp)
target_compile_options(opdock_core PRIVATE ${OPDOCK_SHORT_LOOPS})
target_compile_features(opdock_core PUBLIC cxx_std_20)
target_include_directories(opdock_core PUBLIC include)
target_include_directories(opdock_core SYSTEM PRIVATE ${BOOST_DLL_INCLUDE_DIR})
target_compile_definitions(opdock_core PRIVATE BOOST_DLL_USE_STD_FS)
target_link_libraries(opdock_core
  PUBLIC opdock_abi fmt::fmt
  PRIVATE opdock_text OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
# Threads hold its destructors, and plugins its function table.
target_link_options(opdock_core PRIVATE LINKER:-z,nodelete)
# A linker with a sysroot, such as conda's, does not follow our rpath to the libraries that we need.
target_link_options(opdock_core INTERFACE LINKER:-rpath-link,$<TARGET_FILE_DIR:yaml-cpp::yaml-cpp>)
