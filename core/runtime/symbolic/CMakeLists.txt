target_sources(opdock_core PRIVATE
  describe.cpp
  fake_tensor.cpp
  guards.cpp
  polynomial.cpp
  prove.cpp
  rewrite.cpp
  shape_env.cpp
  solver.cpp
  sym_int.cpp)
