# All that a plugin sees: headers, and no library.
add_library(opdock_plugin INTERFACE)
add_library(opdock::plugin ALIAS opdock_plugin)
target_include_directories(opdock_plugin INTERFACE include ${opdock_GENERATED}/plugin)
target_compile_features(opdock_plugin INTERFACE cxx_std_20)
target_link_libraries(opdock_plugin INTERFACE opdock_abi)
add_dependencies(opdock_plugin opdock_generated)

file(STRINGS ${PROJECT_SOURCE_DIR}/core/abi/include/opdock/abi.h abi REGEX "define OPDOCK_ABI_VERSION")
string(REGEX MATCH "[0-9]+" abi "${abi}")
set_target_properties(opdock_plugin PROPERTIES OPDOCK_ABI_VERSION ${abi}
  OPDOCK_SCHEMAS ${PROJECT_SOURCE_DIR}/schemas)
