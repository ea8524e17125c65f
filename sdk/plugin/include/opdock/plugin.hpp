// Everything that a C++ plugin needs, over the C ABI. Header-only, and light on the standard
// library, so that a kernel file compiles in well under a second.
#pragma once

#include <opdock/plugin/call.hpp>
#include <opdock/plugin/operators.hpp>
#include <opdock/plugin/registration.hpp>
#include <opdock/plugin/tensor.hpp>
#include <opdock/plugin/walk.hpp>
