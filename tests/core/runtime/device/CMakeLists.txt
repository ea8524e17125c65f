opdock_add_plugin(card SOURCES card.c FOLDER ${CMAKE_CURRENT_BINARY_DIR})
opdock_add_test(device_test
  SOURCES
    extension_test.cpp
    features_test.cpp
    limits_test.cpp
    memory_test.cpp
    placement_test.cpp
    routing_test.cpp
    streams_test.cpp
  LIBRARIES opdock::opdock)
target_compile_definitions(device_test PRIVATE CARD_PLUGIN="$<TARGET_FILE:card_plugin>")
add_dependencies(device_test card_plugin)
