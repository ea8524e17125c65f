opdock_add_test(functionalize_test SOURCES functionalize_test.cpp LIBRARIES opdock::opdock)
