if(NOT TARGET onednn_plugin)
  return()
endif()

opdock_add_test(onednn_loops_test
  SOURCES loops_accuracy_test.cpp loops_layouts_test.cpp loops_options_test.cpp
  LIBRARIES opdock::opdock opdock::plugin)
include(layers.cmake)
