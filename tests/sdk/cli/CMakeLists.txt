find_package(nlohmann_json 3.11 REQUIRED)

opdock_add_test(cli_test
  SOURCES cli_test.cpp
  LIBRARIES opdock::opdock opdock_fixtures nlohmann_json::nlohmann_json)
add_dependencies(cli_test opdock_cli plain_plugin)
target_compile_definitions(cli_test PRIVATE
  OPDOCK_PROGRAM="$<TARGET_FILE:opdock_cli>"
  PLAIN_PLUGIN="$<TARGET_FILE:plain_plugin>"
  NO_PLUGIN="$<TARGET_FILE:opdock_ir>")

add_test(NAME Demo.AgreesWithPyTorchOnEachBackend COMMAND opdock_demo)
