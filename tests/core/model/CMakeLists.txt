add_library(opdock_fixtures STATIC fixtures.cpp)
target_include_directories(opdock_fixtures PUBLIC .)
target_compile_options(opdock_fixtures PRIVATE -O0)
target_compile_definitions(opdock_fixtures
  PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures/models" MINIZ_NO_ZLIB_COMPATIBLE_NAMES)
target_link_libraries(opdock_fixtures PRIVATE miniz::miniz opdock_test_support)

opdock_add_test(model_test
  SOURCES dependencies_test.cpp graph_test.cpp model_test.cpp refusal_test.cpp safetensors_test.cpp
  LIBRARIES opdock::opdock opdock_fixtures)
if(TARGET onednn_plugin)
  target_compile_definitions(model_test PRIVATE WITH_ONEDNN)
endif()
