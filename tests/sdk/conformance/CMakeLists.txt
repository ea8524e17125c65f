add_subdirectory(runner)

set(operators ${opdock_GENERATED}/plugin/opdock/plugin/operators.hpp)
add_custom_command(OUTPUT operators.inc
  COMMAND ${CMAKE_COMMAND} -DHEADER=${operators} -DLIST=operators.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/faulty/list_operators.cmake
  DEPENDS ${operators} faulty/list_operators.cmake)
opdock_add_plugin(faulty SOURCES
  faulty/layers.cpp faulty/loops.cpp faulty/plugin.cpp faulty/spoilt_devices.cpp
  faulty/spoilt_kernels.cpp faulty/wrapper.cpp operators.inc)
target_compile_options(faulty_plugin PRIVATE -O1)
target_include_directories(faulty_plugin PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(faulty_plugin PRIVATE ${CMAKE_DL_LIBS})

add_library(careless_plugin MODULE careless.c)
target_link_libraries(careless_plugin PRIVATE opdock_abi m)
set_target_properties(careless_plugin PROPERTIES C_VISIBILITY_PRESET default)

opdock_add_test(conformance_cases_test
  SOURCES cases_test.cpp devices_test.cpp faults_test.cpp kinds_test.cpp suites_test.cpp
  LIBRARIES opdock_conformance)
target_include_directories(conformance_cases_test PRIVATE ${PROJECT_SOURCE_DIR}/sdk/conformance)
foreach(plugin careless faulty reference sim)
  string(TOUPPER ${plugin} name)
  target_compile_definitions(conformance_cases_test
    PRIVATE ${name}_PLUGIN="$<TARGET_FILE:${plugin}_plugin>")
  add_dependencies(conformance_cases_test ${plugin}_plugin)
endforeach()

opdock_add_test(conformance_test
  SOURCES report_test.cpp
  LIBRARIES opdock_conformance)
target_include_directories(conformance_test PRIVATE ${PROJECT_SOURCE_DIR}/sdk/conformance)
target_compile_definitions(conformance_test PRIVATE FAULTY_PLUGIN="$<TARGET_FILE:faulty_plugin>")
add_dependencies(conformance_test faulty_plugin)

foreach(plugin reference onednn sim)
  if(TARGET ${plugin}_plugin)
    add_test(NAME Conform.${plugin} COMMAND opdock_cli conform ${plugin})
    # Tests run side by side, where threads that spin would hold each other up.
    set_tests_properties(Conform.${plugin} PROPERTIES
      ENVIRONMENT "OPDOCK_CONFIG=;XDG_CONFIG_HOME=/nonexistent;OMP_WAIT_POLICY=passive")
  endif()
endforeach()
