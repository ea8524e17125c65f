opdock_add_test(autograd_test
  SOURCES
    grad_test.cpp
    views_test.cpp
  LIBRARIES opdock::opdock)
