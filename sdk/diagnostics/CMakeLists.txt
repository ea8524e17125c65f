add_library(opdock_diagnostics STATIC
  bench.cpp
  bench_calls.cpp
  crash_report.cpp
  crosscheck.cpp
  disagreement.cpp
  explain.cpp
  workload.cpp)
target_include_directories(opdock_diagnostics PUBLIC include)
# Cases and error bounds are the conformance kit's.
target_include_directories(opdock_diagnostics PRIVATE ../conformance)
target_link_libraries(opdock_diagnostics PUBLIC opdock_model PRIVATE opdock_conformance)
# The time goes to kernels and to the kit's loops. Only the loop that times calls is this library's.
set_property(SOURCE bench_calls.cpp crosscheck.cpp disagreement.cpp explain.cpp workload.cpp
  PROPERTY COMPILE_OPTIONS -O0)
