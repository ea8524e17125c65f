opdock_add_test(onednn_layers_test
  SOURCES layers_norms_test.cpp layers_primitives_test.cpp layers_products_test.cpp
          layers_windows_test.cpp
  LIBRARIES opdock::opdock OpenMP::OpenMP_CXX)

# oneDNN reads its environment once, so these need processes of their own: a CPU with no AVX-512 or
# bfloat16, and a default that would lower the precision.
add_test(NAME Layers.WithOnednnOnAvx2 COMMAND onednn_layers_test)
set_tests_properties(Layers.WithOnednnOnAvx2 PROPERTIES
  ENVIRONMENT "ONEDNN_MAX_CPU_ISA=AVX2;OMP_WAIT_POLICY=passive")
add_test(NAME Layers.WithOnednnAskedForLessPrecision
  COMMAND onednn_layers_test --gtest_filter=*WeightsThatChange*)
set_tests_properties(Layers.WithOnednnAskedForLessPrecision PROPERTIES
  ENVIRONMENT ONEDNN_DEFAULT_FPMATH_MODE=ANY)
