add_library(opdock_api INTERFACE)
add_library(opdock::opdock ALIAS opdock_api)
target_include_directories(opdock_api INTERFACE include)
target_link_libraries(opdock_api INTERFACE opdock_model)
