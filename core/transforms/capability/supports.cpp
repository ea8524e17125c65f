// It makes the call, on stand-ins and with nothing launched, so routing itself gives the answer.
#include <opdock/device_calls.hpp>
#include <opdock/patch.hpp>
#include <opdock/random.hpp>
#include <opdock/router.hpp>
#include <opdock/supports.hpp>
#include <opdock/watcher.hpp>

#include <cstring>

#include "example_call.hpp"

namespace opdock {
namespace {

/// A later piece of the call may read an output that has one element.
void clear_lone_element(const OpdockTensor& output) {
  if (output.numel != 1 || !device::device_of(output).is_host()) return;
  std::memset(opdock_host_data(&output), 0, output.dl.dtype.bits / 8U);
}

class NoKernels : public Watcher {
 public:
  void watch(const Launch& launch) override {
    for (const OpdockValue& output : launch.args.last(launch.op.schema().results)) {
      clear_lone_element(*output.as.tensor);
    }
  }
};

/// Takes the place of a C++ kernel among a composite's pieces, which must not read the stand-ins.
void give_empty_results(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  const UseThreadState fakes({.included = Key::kFake, .device = thread_state.device});
  const auto fake = [](const Tensor& tensor) {
    if (tensor.is_wrapped_number()) return tensor;
    return make_fake_view(tensor, tensor.sizes(), tensor.strides(), tensor.storage_offset());
  };
  const auto real = [](const Tensor& tensor) {
    Tensor result =
        allocate_tensor(tensor.sizes(), tensor.strides(), tensor.dtype(), tensor.device());
    clear_lone_element(result.abi());
    return result;
  };
  op.call(MappedArguments(args, fake), results);
  for (Value& result : results) result = map_tensors(result.ref(), real);
}

std::vector<Patch::Entry> without_cpp_kernels() {
  std::vector<Patch::Entry> entries;
  for (const Operator* op : all_operators()) {
    if (has_cpp_kernel(*op)) entries.emplace_back(*op, Key::kBackend, give_empty_results);
  }
  return entries;
}

}  // namespace

bool supports(const Backend& backend, const Operator& op, ListRef<ValueRef> args) try {
  const ExampleArguments example(CompleteArguments(op, args), &backend);
  const UseThreadState alone({.patches = thread_state.patches});
  const UseBackends only(Router::only(backend));
  if (has_cpp_kernel(op)) return true;
  const Patch patch(without_cpp_kernels());
  const ForkedRandom random;
  NoKernels no_kernels;
  const UseWatcher watch(no_kernels);
  op.call(example);
  return true;
} catch (const Error& error) {
  if (error.code() != ErrorCode::kUnsupported) throw;
  return false;
}

}  // namespace opdock
