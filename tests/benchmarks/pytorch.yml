# The peer of `./dev bench models`: the newest PyTorch that conda-forge's timm goes with.
name: opdock-pytorch
channels: [conda-forge, nodefaults]
dependencies:
  - pytorch=2.13.*=cpu_mkl*
  - timm=1
  - transformers=5
