// The C++ API: tensors, operators and the choice of backends.
#pragma once

#include <opdock/allocator.hpp>
#include <opdock/arithmetic.hpp>
#include <opdock/describe.hpp>
#include <opdock/dlpack.hpp>
#include <opdock/log.hpp>
#include <opdock/ops.hpp>
#include <opdock/random.hpp>
#include <opdock/router.hpp>
