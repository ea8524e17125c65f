find_package(nlohmann_json 3.11 REQUIRED)

opdock_add_plugin(unruly SOURCES unruly_plugin.cpp)
target_compile_options(unruly_plugin PRIVATE -O1)

opdock_add_test(runner_test
  SOURCES expectations_test.cpp formats_test.cpp workers_test.cpp
  LIBRARIES opdock_conformance nlohmann_json::nlohmann_json)
add_dependencies(runner_test opdock_cli unruly_plugin)
target_compile_definitions(runner_test PRIVATE
  OPDOCK_PROGRAM="$<TARGET_FILE:opdock_cli>"
  UNRULY_PLUGIN="$<TARGET_FILE:unruly_plugin>")
