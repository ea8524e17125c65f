add_library(opdock_abi INTERFACE)
target_include_directories(opdock_abi INTERFACE include)
target_link_libraries(opdock_abi INTERFACE dlpack::dlpack)
