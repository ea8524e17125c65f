add_subdirectory(runner)

opdock_add_plugin(faulty SOURCES faulty/layers.cpp faulty/loops.cpp faulty/plugin.cpp)
target_compile_options(faulty_plugin PRIVATE -O1)

opdock_add_test(conformance_test
  SOURCES cases_test.cpp faults_test.cpp report_test.cpp
  LIBRARIES opdock_conformance)
target_include_directories(conformance_test PRIVATE ${PROJECT_SOURCE_DIR}/sdk/conformance)
target_compile_definitions(conformance_test PRIVATE FAULTY_PLUGIN="$<TARGET_FILE:faulty_plugin>")
add_dependencies(conformance_test faulty_plugin)

foreach(plugin reference onednn)
  if(TARGET ${plugin}_plugin)
    add_test(NAME Conform.${plugin} COMMAND opdock_cli conform ${plugin})
    # Tests run side by side, where threads that spin would hold each other up.
    set_tests_properties(Conform.${plugin} PROPERTIES
      ENVIRONMENT "OPDOCK_CONFIG=;XDG_CONFIG_HOME=/nonexistent;OMP_WAIT_POLICY=passive")
  endif()
endforeach()
