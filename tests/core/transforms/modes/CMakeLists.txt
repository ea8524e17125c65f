find_package(nlohmann_json 3.11 REQUIRED)

opdock_add_test(modes_test
  SOURCES watcher_test.cpp
  LIBRARIES opdock::opdock nlohmann_json::nlohmann_json)
