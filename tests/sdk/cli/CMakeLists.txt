find_package(nlohmann_json 3.11 REQUIRED)

opdock_add_plugin(erring SOURCES erring_plugin.cpp)

opdock_add_test(cli_test
  SOURCES advice_test.cpp cli_test.cpp crosscheck_test.cpp
  LIBRARIES opdock::opdock opdock_fixtures nlohmann_json::nlohmann_json)
add_dependencies(cli_test opdock_cli erring_plugin plain_plugin)
target_compile_definitions(cli_test PRIVATE
  OPDOCK_PROGRAM="$<TARGET_FILE:opdock_cli>"
  ERRING_PLUGIN="$<TARGET_FILE:erring_plugin>"
  PLAIN_PLUGIN="$<TARGET_FILE:plain_plugin>"
  NO_PLUGIN="$<TARGET_FILE:opdock_ir>")
if(TARGET onednn_plugin)
  target_compile_definitions(cli_test PRIVATE WITH_ONEDNN)
endif()

opdock_add_test(conform_command_test
  SOURCES conform_command_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
add_dependencies(conform_command_test opdock_cli unruly_plugin)
target_compile_definitions(conform_command_test PRIVATE
  OPDOCK_FOLDER="$<TARGET_FILE_DIR:opdock_cli>"
  UNRULY_PLUGIN="$<TARGET_FILE:unruly_plugin>")

add_test(NAME Demo.AgreesWithPyTorchOnEachBackend COMMAND opdock_demo)
