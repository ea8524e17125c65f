opdock_add_plugin(services SOURCES services_plugin.cpp)
opdock_add_plugin(toy SOURCES device_plugin.cpp)
opdock_add_test(plugin_sdk_test SOURCES device_test.cpp services_test.cpp LIBRARIES opdock::opdock)
target_compile_definitions(plugin_sdk_test PRIVATE
  SERVICES_PLUGIN="$<TARGET_FILE:services_plugin>" TOY_PLUGIN="$<TARGET_FILE:toy_plugin>")
add_dependencies(plugin_sdk_test services_plugin toy_plugin)
