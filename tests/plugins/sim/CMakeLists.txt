opdock_add_sim(sim2 ${CMAKE_CURRENT_BINARY_DIR})
opdock_add_plugin(only_bmm SOURCES only_bmm.cpp)

opdock_add_test(sim_test
  SOURCES models_test.cpp options_test.cpp vendors_test.cpp
  LIBRARIES opdock::opdock)
target_compile_definitions(sim_test PRIVATE
  FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures/models"
  SIM2_PLUGIN="$<TARGET_FILE:sim2_plugin>"
  ONLY_BMM_PLUGIN="$<TARGET_FILE:only_bmm_plugin>")
add_dependencies(sim_test sim2_plugin only_bmm_plugin)

opdock_add_test(sim_abi_test SOURCES abi_test.cpp LIBRARIES opdock::plugin ${CMAKE_DL_LIBS})
target_compile_definitions(sim_abi_test PRIVATE SIM_PLUGIN="$<TARGET_FILE:sim_plugin>")

add_test(NAME Sim.BuildsAgainstTheInstalledPackage
  COMMAND ${CMAKE_COMMAND}
    -DBUILD=${PROJECT_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch
    -DGENERATOR=${CMAKE_GENERATOR} -DCC=${CMAKE_C_COMPILER}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/build_installed.cmake)
