# The toolchain and libraries that `./dev` installs.
name: opdock
channels: [conda-forge, nodefaults]
dependencies:
  - gcc_linux-64=14
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake=4
  - ccache=4
  - cli11=2.7
  - dlpack=1.3
  - fmt=12
  - indicators=2.3
  - inja=3.5
  - libboost-headers=1.91
  - libhwy=1.4
  - miniz=3.1
  - nlohmann_json=3
  - onednn=3.13.*=omp*
  - yaml-cpp=0.8
  - gtest=1.17
  - benchmark=1.9
