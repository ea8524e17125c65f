add_executable(opdock_tracing tracing.cpp)
target_link_libraries(opdock_tracing PRIVATE opdock::opdock)
add_dependencies(opdock_benchmarks opdock_tracing)
