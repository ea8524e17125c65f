target_sources(opdock_transforms PRIVATE
  decomposition_table.cpp
  mark.cpp
  outside_memory.cpp
  recorder.cpp
  size_values.cpp
  stand_in.cpp
  trace.cpp
  tracer.cpp)
