add_library(opdock_ir SHARED aliases.cpp graph.cpp interpreter.cpp layout.cpp printer.cpp)
target_include_directories(opdock_ir PUBLIC include)
target_link_libraries(opdock_ir PUBLIC opdock_ops)
