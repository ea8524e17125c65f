// The C++ API: tensors, operators, models and the choice of backends.
#pragma once

#include <opdock/agreement.hpp>
#include <opdock/allocator.hpp>
#include <opdock/arithmetic.hpp>
#include <opdock/describe.hpp>
#include <opdock/dlpack.hpp>
#include <opdock/log.hpp>
#include <opdock/manifest.hpp>
#include <opdock/model.hpp>
#include <opdock/ops.hpp>
#include <opdock/random.hpp>
#include <opdock/router.hpp>
#include <opdock/safetensors.hpp>
