# What `cmake --install` puts in place. It has the build folder's layout.
include(CMakePackageConfigHelpers)

set(libraries opdock_model opdock_transforms opdock_ir opdock_ops opdock_core)
install(TARGETS ${libraries} opdock_cli opdock-codegen LIBRARY DESTINATION lib)

get_target_property(plugins opdock_plugins MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS ${plugins} LIBRARY DESTINATION lib/opdock)
install(DIRECTORY ${OPDOCK_PLUGIN_FOLDER}/ DESTINATION lib/opdock FILES_MATCHING PATTERN *.plugin.yaml)

foreach(layer core/abi core/runtime core/ops core/ir core/transforms core/model sdk/cpp sdk/plugin)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${layer}/include/ DESTINATION include)
endforeach()
install(DIRECTORY ${opdock_GENERATED}/host/ ${opdock_GENERATED}/plugin/ DESTINATION include)
# The generator checks a plugin's own schemas against these.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/schemas DESTINATION share/opdock)
# With this, a plugin needs no other package.
get_target_property(dlpack_folder dlpack::dlpack INTERFACE_INCLUDE_DIRECTORIES)
install(FILES ${dlpack_folder}/dlpack/dlpack.h DESTINATION include/opdock/dependencies/dlpack)

# Something to read and something to run, for a vendor who has no checkout.
set(models ${PROJECT_SOURCE_DIR}/tests/fixtures/models)
foreach(model bert resnet18)
  install(FILES ${models}/${model}.pt2 ${models}/${model}.in.safetensors ${models}/${model}.out.safetensors
    DESTINATION share/opdock/examples)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/plugins/sim DESTINATION share/opdock/examples OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/opdock)

# The only file of the package that names a path outside it. A distribution leaves it out.
get_target_property(yaml_library yaml-cpp::yaml-cpp LOCATION)
cmake_path(GET yaml_library PARENT_PATH dependency_folder)
file(GENERATE OUTPUT dependency_folder.txt CONTENT ${dependency_folder})

get_target_property(abi opdock::plugin OPDOCK_ABI_VERSION)
configure_package_config_file(opdockConfig.cmake.in opdockConfig.cmake
  INSTALL_DESTINATION lib/cmake/opdock)
write_basic_package_version_file(opdockConfigVersion.cmake COMPATIBILITY SameMinorVersion)
file(GLOB functions CONFIGURE_DEPENDS opdock_*.cmake)
install(FILES
    ${CMAKE_CURRENT_BINARY_DIR}/dependency_folder.txt
    ${CMAKE_CURRENT_BINARY_DIR}/opdockConfig.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/opdockConfigVersion.cmake
    ${functions}
    plugin_exports.map
  DESTINATION lib/cmake/opdock)

add_custom_target(opdock_dist
  COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DDIST=${PROJECT_BINARY_DIR}/dist
    -DARCHIVE=${PROJECT_BINARY_DIR}/opdock-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}.tar.gz
    -P ${CMAKE_CURRENT_SOURCE_DIR}/make_dist.cmake
  USES_TERMINAL VERBATIM)
add_dependencies(opdock_dist opdock_cli opdock-codegen opdock_plugins)
