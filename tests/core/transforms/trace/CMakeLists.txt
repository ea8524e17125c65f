opdock_add_test(trace_test
  SOURCES decompositions_test.cpp nesting_test.cpp recording_test.cpp sizes_test.cpp
    transformer_test.cpp
  LIBRARIES opdock::opdock)
