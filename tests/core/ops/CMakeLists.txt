# The operators' values are checked against PyTorch's in tests/plugins/reference.
opdock_add_test(ops_test
  SOURCES decomposed_test.cpp primitives_test.cpp random_test.cpp tiles_test.cpp views_test.cpp writes_test.cpp
  LIBRARIES opdock::opdock)

add_subdirectory(properties)
