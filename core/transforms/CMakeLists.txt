add_library(opdock_transforms SHARED placeholder.cpp)
target_include_directories(opdock_transforms PUBLIC include)
target_link_libraries(opdock_transforms PUBLIC opdock_ir)
# The dispatch table points into the library.
target_link_options(opdock_transforms PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)

file(GLOB features CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(feature IN LISTS features)
  cmake_path(GET feature PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
