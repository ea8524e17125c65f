add_library(opdock_test_support STATIC main.cpp scratch_folder.cpp)
target_include_directories(opdock_test_support PUBLIC include)
target_link_libraries(opdock_test_support PUBLIC GTest::gtest GTest::gmock)
target_compile_options(opdock_test_support PRIVATE -O0)
target_compile_definitions(opdock_test_support INTERFACE
  BUILT_IN_BACKENDS="reference"$<$<TARGET_EXISTS:onednn_plugin>:$<COMMA>"onednn">)
