find_package(miniz REQUIRED GLOBAL)
find_package(nlohmann_json 3.11 REQUIRED)

add_library(opdock_model SHARED
  dependencies.cpp
  file_kind.cpp
  json.cpp
  mapped_file.cpp
  model.cpp
  pt2/archive.cpp
  pt2/import.cpp
  pt2/literals.cpp
  pt2/output_names.cpp
  pt2/scope.cpp
  pt2/support.cpp
  pt2/weights.cpp
  pt2/zip.cpp
  random_inputs.cpp
  safetensors.cpp
  whole_file.cpp)
target_include_directories(opdock_model PUBLIC include PRIVATE .)
target_compile_definitions(opdock_model PRIVATE MINIZ_NO_ZLIB_COMPATIBLE_NAMES)
target_link_libraries(opdock_model
  PUBLIC opdock_transforms
  PRIVATE miniz::miniz nlohmann_json::nlohmann_json)
# For the same reason as in opdock_core.
target_link_options(opdock_model INTERFACE LINKER:-rpath-link,$<TARGET_FILE_DIR:miniz::miniz>)
