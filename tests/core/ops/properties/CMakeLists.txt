opdock_add_test(properties_test
  SOURCES decompositions_test.cpp fakes_test.cpp gradients_test.cpp reach_test.cpp samples.cpp
  LIBRARIES opdock::opdock opdock_conformance opdock_recorded_cases)
target_include_directories(properties_test PRIVATE ${PROJECT_SOURCE_DIR}/sdk/conformance)
