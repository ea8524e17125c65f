opdock_add_test(codegen_test
  SOURCES mistakes_test.cpp outputs_test.cpp plugin_mistakes_test.cpp uses_test.cpp
  LIBRARIES opdock_generator)
target_compile_definitions(codegen_test PRIVATE CODEGEN="$<TARGET_FILE:opdock-codegen>")
add_dependencies(codegen_test opdock-codegen)

# If this fails, `./dev docs` writes the page again.
add_test(NAME Codegen.OperatorPageIsCurrent
  COMMAND ${CMAKE_COMMAND} -E compare_files
          ${opdock_GENERATED}/operators.md ${PROJECT_SOURCE_DIR}/docs/operators.md)
