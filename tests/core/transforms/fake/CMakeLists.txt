opdock_add_test(fake_test
  SOURCES fake_test.cpp
  LIBRARIES opdock::opdock)
