add_library(opdock_ir SHARED
  admission.cpp
  aliases.cpp
  graph.cpp
  graphviz.cpp
  interpreter.cpp
  layout.cpp
  printer.cpp
  size_operators.cpp)
target_include_directories(opdock_ir PUBLIC include)
target_link_libraries(opdock_ir PUBLIC opdock_ops)
# The dispatch table points into the library.
target_link_options(opdock_ir PRIVATE LINKER:-z,nodelete)
