opdock_add_test(symbolic_test
  SOURCES shape_env_test.cpp soundness_test.cpp
  LIBRARIES opdock::opdock)
