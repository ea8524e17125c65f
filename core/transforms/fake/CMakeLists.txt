target_sources(opdock_transforms PRIVATE convert.cpp fallback.cpp)
