find_package(nlohmann_json 3.11 REQUIRED GLOBAL)

target_sources(opdock_transforms PRIVATE
  mode.cpp profiler.cpp)
target_link_libraries(opdock_transforms PRIVATE nlohmann_json::nlohmann_json)
