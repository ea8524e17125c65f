#!/usr/bin/env bash
# build_new_project.sh SDK SCRATCH FLAG...
#
# A project from `opdock new FLAG...` builds with no warning, conforms, and serves a model.
set -euo pipefail
sdk=$1
examples=$sdk/share/opdock/examples
rm -rf "$2" && mkdir -p "$2" && cd "$2"
"$sdk/bin/opdock" new My-npu_2 "${@:3}"
cd My-npu_2
cmake -S . -B build -DCMAKE_PREFIX_PATH="$sdk" -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
cmake --build build
ctest --test-dir build --output-on-failure --no-tests=error
"$sdk/bin/opdock" run "$examples/resnet18.pt2" --config opdock.yaml --crosscheck \
  --inputs "$examples/resnet18.in.safetensors" --expect "$examples/resnet18.out.safetensors" >report
grep '^backends  *My-npu_2, ' report
grep '^crosscheck agrees' report
if grep '^fallback .*aten::relu' report; then exit 1; fi
