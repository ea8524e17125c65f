add_test(NAME Docs.ExamplesBuildAgainstTheInstalledPackage
  COMMAND ${CMAKE_COMMAND}
    -DBUILD=${PROJECT_BINARY_DIR} -DDOCS=${PROJECT_SOURCE_DIR}/docs
    -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch -DGENERATOR=${CMAKE_GENERATOR}
    -DCC=${CMAKE_C_COMPILER} -DCXX=${CMAKE_CXX_COMPILER}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/follow_the_docs.cmake)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(scratch ${CMAKE_CURRENT_BINARY_DIR})

# add_vendor_test(NAME FIXTURE SCRIPT ARGUMENT...), with this build's tools.
function(add_vendor_test name fixture script)
  add_test(NAME ${name} COMMAND bash ${here}/${script} ${ARGN})
  cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)
  set_tests_properties(${name} PROPERTIES
    FIXTURES_REQUIRED ${fixture}
    ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR};OPDOCK_CONFIG=;XDG_CONFIG_HOME=/nonexistent;OMP_WAIT_POLICY=passive"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${cmake_folder})
endfunction()

add_test(NAME Package.Installs
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${scratch}/sdk)
set_tests_properties(Package.Installs PROPERTIES FIXTURES_SETUP sdk)
add_vendor_test(New.CppProjectConforms sdk build_new_project.sh ${scratch}/sdk ${scratch}/cpp)
add_vendor_test(New.CProjectConforms sdk build_new_project.sh ${scratch}/sdk ${scratch}/c --lang c)
add_vendor_test(New.DeviceProjectConforms sdk
  build_new_project.sh ${scratch}/sdk ${scratch}/device --device)
if(TARGET onednn_plugin)
  add_vendor_test(Docs.TheTutorialHolds sdk
    replay_tutorial.sh ${PROJECT_SOURCE_DIR}/docs/tutorial.md ${scratch}/sdk ${scratch}/tutorial)
endif()

get_target_property(yaml_library yaml-cpp::yaml-cpp LOCATION)
cmake_path(GET yaml_library PARENT_PATH dependency_folder)
if(EXISTS ${dependency_folder}/../conda-meta)
  add_test(NAME Dist.PacksUnder40MB
    COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DDIST=${scratch}/dist
      -DARCHIVE=${scratch}/dist.tar.gz -P ${PROJECT_SOURCE_DIR}/sdk/cmake/make_dist.cmake)
  set_tests_properties(Dist.PacksUnder40MB PROPERTIES FIXTURES_SETUP dist)
  add_vendor_test(Dist.WorksSomewhereElse dist use_the_dist.sh ${scratch}/dist.tar.gz
    ${scratch}/moved ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${dependency_folder})
endif()
