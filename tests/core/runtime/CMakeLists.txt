set(folder ${CMAKE_CURRENT_BINARY_DIR}/plugins)
opdock_add_test(runtime_test
  SOURCES
    allocator_test.cpp
    config_test.cpp
    dispatch_test.cpp
    dlpack_test.cpp
    library_test.cpp
    loader_test.cpp
    router_test.cpp
    table_test.cpp
    tensor_test.cpp
  LIBRARIES opdock::opdock ${CMAKE_DL_LIBS})
target_compile_definitions(runtime_test PRIVATE TEST_PLUGINS="${folder}")

function(add_plain_plugin name)
  opdock_add_plugin(${name} SOURCES plugins/plain.c FOLDER ${folder})
  target_compile_definitions(${name}_plugin PRIVATE NAME="${name}" ${ARGN})
  add_dependencies(runtime_test ${name}_plugin)
endfunction()
add_plain_plugin(plain)
add_plain_plugin(future_abi ABI=99)
add_plain_plugin(no_entry NO_ENTRY)
add_plain_plugin(unlinked MISSING_SYMBOL)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_plain_plugin(flushing FLUSH_TO_ZERO)
endif()

add_test(NAME Core.LoadsNoLibraryFromTheWorkingDirectory
  COMMAND ${CMAKE_COMMAND} -DREADELF=${CMAKE_READELF} -DBUILD=${PROJECT_BINARY_DIR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/check_rpaths.cmake)
add_test(NAME Core.IsUnder1MB
  COMMAND ${CMAKE_COMMAND} -DSTRIP=${CMAKE_STRIP} -DLIBRARY=$<TARGET_FILE:opdock_core>
          -P ${CMAKE_CURRENT_SOURCE_DIR}/check_size.cmake)
add_subdirectory(symbolic)
add_subdirectory(device)
