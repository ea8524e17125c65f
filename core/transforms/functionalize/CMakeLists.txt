target_sources(opdock_transforms PRIVATE functionalized.cpp functionalizer.cpp inverses.cpp)
