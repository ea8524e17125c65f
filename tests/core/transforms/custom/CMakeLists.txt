opdock_add_plugin(fused SOURCES fused.cpp SCHEMAS fused.yaml)
opdock_add_plugin(echo SOURCES echo.c SCHEMAS echo.yaml)
opdock_add_plugin(mirror SOURCES mirror.cpp SCHEMAS mirror.yaml)
opdock_add_test(custom_operators_test
  SOURCES calls_test.cpp conform_test.cpp features_test.cpp loading_test.cpp
  LIBRARIES mirror_ops fused_ops echo_ops opdock_conformance)
target_compile_definitions(custom_operators_test PRIVATE
  FUSED_PLUGIN="$<TARGET_FILE:fused_plugin>"
  MIRROR_PLUGIN="$<TARGET_FILE:mirror_plugin>"
  ECHO_PLUGIN="$<TARGET_FILE:echo_plugin>"
  MODELS="${PROJECT_SOURCE_DIR}/tests/fixtures/models")
add_dependencies(custom_operators_test mirror_plugin fused_plugin echo_plugin)
