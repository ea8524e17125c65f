cmake_minimum_required(VERSION 3.25)
project(opdock VERSION 0.1.0 LANGUAGES C CXX)

option(OPDOCK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
set(OPDOCK_LIBTORCH "" CACHE PATH "Where libtorch is installed, for the benchmarks")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-Wall -Wextra -Wshadow -fno-plt -fno-semantic-interposition)
# The core's loops run over a few dimensions, where a call to memmove or a vector prologue costs
# more than the loop.
set(OPDOCK_SHORT_LOOPS -fno-tree-vectorize $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
add_link_options(LINKER:--as-needed)

# The core looks for the built-in plugins in the folder `opdock` beside its own library.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake pads the rpath with empty entries, which mean the working directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(OPDOCK_PLUGIN_FOLDER ${PROJECT_BINARY_DIR}/lib/opdock)

find_path(BOOST_DLL_INCLUDE_DIR boost/dll/shared_library.hpp REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(dlpack REQUIRED)
find_package(fmt 11 REQUIRED)
find_package(yaml-cpp 0.8 REQUIRED)

include(sdk/cmake/opdock_generate.cmake)
include(sdk/cmake/opdock_add_plugin.cmake)

add_subdirectory(core/abi)
add_subdirectory(core/runtime)
add_subdirectory(codegen)
add_subdirectory(core/ops)
add_subdirectory(core/ir)
add_subdirectory(core/transforms)
add_subdirectory(core/model)
add_subdirectory(sdk/cpp)
add_subdirectory(sdk/plugin)
add_subdirectory(sdk/conformance)

# Each built-in plugin adds itself to this target, or says why it was left out.
add_custom_target(opdock_plugins)
add_subdirectory(plugins/reference)
add_subdirectory(plugins/onednn)
add_subdirectory(plugins/sim)
add_subdirectory(sdk/cli)
add_subdirectory(sdk/demo)
add_subdirectory(sdk/cmake)

if(OPDOCK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
