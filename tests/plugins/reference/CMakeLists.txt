opdock_add_test(reference_test SOURCES reference_test.cpp LIBRARIES opdock::opdock)

find_package(nlohmann_json 3.11 REQUIRED)
opdock_add_test(pytorch_values_test
  SOURCES pytorch_values_test.cpp recorded_case.cpp replay.cpp
  LIBRARIES opdock::opdock nlohmann_json::nlohmann_json)
target_compile_definitions(pytorch_values_test PRIVATE
  COMMITTED_VALUES="${CMAKE_CURRENT_SOURCE_DIR}/values"
  BUILT_IN_BACKENDS="reference"$<$<TARGET_EXISTS:onednn_plugin>:$<COMMA>"onednn">)
