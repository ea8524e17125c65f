add_library(opdock_transforms SHARED agreement.cpp)
target_include_directories(opdock_transforms PUBLIC include)
target_link_libraries(opdock_transforms PUBLIC opdock_ir)
# The dispatch table points into the library.
target_link_options(opdock_transforms PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
# Its handlers serve programs that name none of its symbols.
target_link_options(opdock_transforms INTERFACE
  LINKER:--push-state,--no-as-needed,$<TARGET_LINKER_FILE:opdock_transforms>,--pop-state)

file(GLOB features CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(feature IN LISTS features)
  cmake_path(GET feature PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
