opdock_add_test(reference_test SOURCES reference_test.cpp LIBRARIES opdock::opdock)

find_package(nlohmann_json 3.11 REQUIRED)
add_library(opdock_recorded_cases STATIC recorded_case.cpp)
target_include_directories(opdock_recorded_cases PUBLIC .)
target_link_libraries(opdock_recorded_cases PUBLIC opdock::opdock nlohmann_json::nlohmann_json)
target_compile_options(opdock_recorded_cases PRIVATE -O0)
target_compile_definitions(opdock_recorded_cases PRIVATE
  COMMITTED_VALUES="${CMAKE_CURRENT_SOURCE_DIR}/values")

opdock_add_test(pytorch_values_test
  SOURCES pytorch_values_test.cpp replay.cpp
  LIBRARIES opdock_recorded_cases)
