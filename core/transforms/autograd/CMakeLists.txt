target_sources(opdock_transforms PRIVATE
  call_node.cpp
  custom_function.cpp
  fit.cpp
  formula_node.cpp
  grad.cpp
  handlers.cpp
  history.cpp
  leaf.cpp
  node.cpp
  pass.cpp
  region.cpp
  rerun_node.cpp
  saved.cpp
  storage_record.cpp)
