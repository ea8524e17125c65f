# The peer of `./dev bench`. It has its own folder because it brings another OpenMP runtime.
name: opdock-libtorch
channels: [conda-forge, nodefaults]
dependencies:
  - libtorch=2.14.*=cpu_mkl*
  - python=3
