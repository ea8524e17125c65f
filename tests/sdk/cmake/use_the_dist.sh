#!/usr/bin/env bash
# use_the_dist.sh ARCHIVE SCRATCH BUILD_PATH...
#
# Unpacks a distribution somewhere else, and uses it as a vendor would. No file in it may be looked
# for in a BUILD_PATH. The compilers are CC and CXX.
set -euo pipefail
archive=$1 scratch=$2
rm -rf "$scratch" && mkdir -p "$scratch/another place" && cd "$scratch"
tar xzf "$archive" -C "another place" --strip-components=1
sdk="$PWD/another place"
examples=$sdk/share/opdock/examples
refuse() { echo "$*" && exit 1; }

for path in "${@:3}"; do
  if grep -rlF "$path" "$sdk/lib/cmake" "$sdk/include" "$sdk"/lib/opdock/*.yaml; then
    refuse "those name $path"
  fi
done
for package in fmt libstdcxx yaml-cpp cli11; do
  [[ -n $(ls "$sdk/share/opdock/licences/$package") ]] || refuse "$package has no licence"
done

# With an empty environment. The dynamic loader says which files it starts.
for manifest in "$sdk"/lib/opdock/*.plugin.yaml; do
  env -i LD_DEBUG=libs LD_DEBUG_OUTPUT="$PWD/loaded" "$sdk/bin/opdock" run "$examples/bert.pt2" \
    --inputs "$examples/bert.in.safetensors" --expect "$examples/bert.out.safetensors" \
    --backend "$(basename "$manifest" .plugin.yaml)"
done
env -i LD_DEBUG=libs LD_DEBUG_OUTPUT="$PWD/loaded" "$sdk/bin/opdock-codegen" >/dev/null 2>&1 || true
sed -n 's/.*calling init: //p' loaded.* | sort -u >started
grep -qF "$sdk/" started
if grep -vF "$sdk/" started | grep -vE '/(ld-linux[^/]*|lib(c|m|mvec|dl|pthread|rt)\.so[.0-9]*)$'; then
  refuse "those libraries came from outside the folder"
fi

build() {
  cmake -S "$1" -B "$2" -DCMAKE_PREFIX_PATH="$sdk" --log-level=WARNING
  cmake --build "$2"
}
build "$examples/sim" sim
"$sdk/bin/opdock" conform sim/libsim.so --op exp

mkdir program
cat >program/CMakeLists.txt <<'TEXT'
cmake_minimum_required(VERSION 3.25)
project(program CXX)
find_package(opdock REQUIRED)
add_executable(program main.cpp)
target_link_libraries(program opdock::opdock)
TEXT
cat >program/main.cpp <<'TEXT'
#include <opdock/opdock.hpp>
int main() { return opdock::sum(opdock::ones({2, 3})).item().to_double() == 6 ? 0 : 1; }
TEXT
build program program/build
env -i program/build/program
