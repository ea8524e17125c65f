find_package(CLI11 2.4 REQUIRED)
find_package(indicators 2.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_executable(opdock_cli
  bench_command.cpp
  conform_command.cpp
  crosscheck_report.cpp
  deps_command.cpp
  explain_command.cpp
  main.cpp
  new_command.cpp
  ops_command.cpp
  plugins_command.cpp
  progress_bar.cpp
  run_command.cpp
  run_report.cpp
  terminal.cpp)
set_target_properties(opdock_cli PROPERTIES OUTPUT_NAME opdock)
# Nothing here is hot, and optimising CLI11 and the JSON library is slow.
target_compile_options(opdock_cli PRIVATE -O0)
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS OPDOCK_VERSION="${PROJECT_VERSION}")
target_link_libraries(opdock_cli PRIVATE opdock_diagnostics opdock_templates)
target_link_libraries(opdock_cli
  PRIVATE opdock::opdock opdock_conformance CLI11::CLI11 nlohmann_json::nlohmann_json
  indicators::indicators)
