target_sources(opdock_transforms PRIVATE fallback.cpp subclass.cpp)
