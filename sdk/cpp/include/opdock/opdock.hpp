// The C++ API: tensors, operators, models and the choice of backends.
#pragma once

#include <opdock/agreement.hpp>
#include <opdock/allocator.hpp>
#include <opdock/arithmetic.hpp>
#include <opdock/describe.hpp>
#include <opdock/dlpack.hpp>
#include <opdock/host_data.hpp>
#include <opdock/library.hpp>
#include <opdock/log.hpp>
#include <opdock/manifest.hpp>
#include <opdock/model.hpp>
#include <opdock/ops.hpp>
#include <opdock/patch.hpp>
#include <opdock/random.hpp>
#include <opdock/router.hpp>
#include <opdock/safetensors.hpp>
#include <opdock/typed_operator.hpp>
#if __has_include(<opdock/autograd.hpp>)
#include <opdock/autograd.hpp>
#endif
#if __has_include(<opdock/custom_function.hpp>)
#include <opdock/custom_function.hpp>
#endif
#if __has_include(<opdock/fake.hpp>)
#include <opdock/fake.hpp>
#endif
#if __has_include(<opdock/shape_env.hpp>)
#include <opdock/shape_env.hpp>
#endif
#if __has_include(<opdock/size_mode.hpp>)
#include <opdock/size_mode.hpp>
#endif
#if __has_include(<opdock/trace.hpp>)
#include <opdock/trace.hpp>
#endif
#if __has_include(<opdock/decomposition_table.hpp>)
#include <opdock/decomposition_table.hpp>
#endif
#if __has_include(<opdock/ir/printer.hpp>)
#include <opdock/ir/printer.hpp>
#endif
#if __has_include(<opdock/ir/interpreter.hpp>)
#include <opdock/ir/interpreter.hpp>
#endif
#if __has_include(<opdock/mode.hpp>)
#include <opdock/mode.hpp>
#endif
#if __has_include(<opdock/subclass.hpp>)
#include <opdock/subclass.hpp>
#endif
#if __has_include(<opdock/logging.hpp>)
#include <opdock/logging.hpp>
#endif
#if __has_include(<opdock/logging_tensor.hpp>)
#include <opdock/logging_tensor.hpp>
#endif
#if __has_include(<opdock/flop_counter.hpp>)
#include <opdock/flop_counter.hpp>
#endif
#if __has_include(<opdock/nan_finder.hpp>)
#include <opdock/nan_finder.hpp>
#endif
#if __has_include(<opdock/profiler.hpp>)
#include <opdock/profiler.hpp>
#endif
#if __has_include(<opdock/capability.hpp>)
#include <opdock/capability.hpp>
#endif
#if __has_include(<opdock/functionalize.hpp>)
#include <opdock/functionalize.hpp>
#endif
