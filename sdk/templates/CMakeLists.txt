# The templates are compiled in, so that the command needs no file beside it.
file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS project/* c/* c_device/* cpp/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(table "")
foreach(file IN LISTS files)
  file(READ ${file} text)
  string(APPEND table "{\"${file}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/templates.inc CONTENT "@table@" @ONLY)

add_library(opdock_templates STATIC project.cpp)
target_include_directories(opdock_templates
  PUBLIC include PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_options(opdock_templates PRIVATE -O0)
target_link_libraries(opdock_templates PRIVATE opdock_core)
