# Each page of docs/dispatcher becomes a test that runs its examples.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/dispatcher/*.md)
set(sources "")
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/generated/${name}.cpp)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DSOURCE=${source}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/extract_examples.cmake
    DEPENDS ${page} extract_examples.cmake
    VERBATIM)
  list(APPEND sources ${source})
endforeach()

opdock_add_test(docs_test SOURCES ${sources} LIBRARIES opdock::opdock)
target_include_directories(docs_test PRIVATE .)
# An example may name a thing only to show it, and reuse a name.
target_compile_options(docs_test PRIVATE -Wno-unused -Wno-unused-parameter -Wno-shadow)
