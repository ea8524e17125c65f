# What `./dev lint` and `./dev format` install.
name: opdock-linters
channels: [conda-forge, nodefaults]
dependencies:
  - clang=22
  - clang-format=22
  - clang-tools=22
  - mypy=2.3
  - ruff=0.16
  - shellcheck=0.11
