# The peer, which only `./dev bench` installs. It has its own folder because it brings another
# OpenMP runtime.
name: opdock-peer
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.13
  - libtorch=2.14=cpu_mkl*
  - pytorch=2.14=cpu_mkl*
  - safetensors=0.8
  - transformers=5
  - pip
