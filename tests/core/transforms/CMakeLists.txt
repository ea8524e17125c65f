find_package(nlohmann_json 3.11 REQUIRED)

opdock_add_test(transforms_test
  SOURCES
    autograd/functions_test.cpp
    autograd/grad_test.cpp
    autograd/lifetimes_test.cpp
    autograd/programs_test.cpp
    autograd/views_test.cpp
    capability/capability_mode_test.cpp
    capability/supports_test.cpp
    fake/fake_test.cpp
    functionalize/functionalize_test.cpp
    modes/flop_counter_test.cpp
    modes/logging_test.cpp
    modes/mode_test.cpp
    modes/nan_finder_test.cpp
    modes/watcher_test.cpp
    subclass/alias_test.cpp
    subclass/features_test.cpp
    subclass/wrapper_test.cpp
    trace/decompositions_test.cpp
    trace/nesting_test.cpp
    trace/recording_test.cpp
    trace/resnet_test.cpp
    trace/sizes_test.cpp
    trace/transformer_test.cpp
  LIBRARIES opdock::opdock nlohmann_json::nlohmann_json)

opdock_add_plugin(few SOURCES capability/few_plugin.cpp FOLDER ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(transforms_test few_plugin)
target_compile_definitions(transforms_test PRIVATE
  FEW_PLUGIN="$<TARGET_FILE:few_plugin>"
  FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures/models")

add_subdirectory(custom)
