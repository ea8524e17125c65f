if(NOT TARGET onednn_plugin)
  return()
endif()

opdock_add_test(onednn_loops_test
  SOURCES loops_accuracy_test.cpp loops_layouts_test.cpp loops_options_test.cpp
  LIBRARIES opdock::opdock opdock::plugin)
include(layers.cmake)

# Conform.onednn covers the best instruction set of the machine, and these the lower ones.
foreach(isa baseline avx2)
  set(config ${CMAKE_CURRENT_BINARY_DIR}/${isa}.yaml)
  file(GENERATE OUTPUT ${config} CONTENT "backends: [{name: onednn, options: {isa: ${isa}}}]\n")
  add_test(NAME Conform.onednn.${isa} COMMAND opdock_cli conform onednn --config ${config})
  set_tests_properties(Conform.onednn.${isa} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endforeach()
