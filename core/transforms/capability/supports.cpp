// It makes the call, on stand-ins and with nothing launched, so routing itself gives the answer.
#include <opdock/device_calls.hpp>
#include <opdock/fail.hpp>
#include <opdock/mode.hpp>
#include <opdock/patch.hpp>
#include <opdock/random.hpp>
#include <opdock/router.hpp>
#include <opdock/supports.hpp>
#include <opdock/trace.hpp>
#include <opdock/watcher.hpp>

#include <cstring>
#include <set>

#include "example_call.hpp"
#include "support.hpp"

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
    launched.insert(&launch.op);
    for (const OpdockValue& output : launch.args.last(launch.op.schema().results)) {
      clear_lone_element(*output.as.tensor);
    }
  }

  std::set<const Operator*> launched;
};

/// Refuses the calls that the backend does not support.
class Judge : public Mode {
 public:
  explicit Judge(const Backend& backend) : backend_(backend) {}

  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    if (!supports(backend_, op, args)) fail(ErrorCode::kUnsupported, "it is not supported");
    op.call(args, results);
  }

 private:
  const Backend& backend_;
};

/// A user's code must not run with no kernels under it, since it may read the stand-ins or write to
/// what it captured. So it runs on fakes, in an isolated trace. With a `judge`, it is a
/// decomposition.
void run_on_fakes(const Operator& op, ListRef<ValueRef> args, std::span<Value> results,
                  const Backend* judge) try {
  const auto fake = [](const Tensor& tensor) {
    if (tensor.is_wrapped_number()) return tensor;
    return make_fake_view(tensor, tensor.sizes(), tensor.strides(), tensor.storage_offset());
  };
  const auto run = [&](TensorList /*none*/) {
    std::optional<Judge> mode;
    std::optional<UseMode> use;
    if (judge != nullptr) use.emplace(mode.emplace(*judge));
    const MappedArguments fakes(args, fake);
    judge != nullptr ? op.decompose(fakes, results) : op.call(fakes, results);
    return std::vector<Tensor>();
  };
  trace(run, {}, {.kind = TraceKind::kFake, .isolated = true});
  const auto real = [](const Tensor& tensor) {
    Tensor result =
        allocate_tensor(tensor.sizes(), tensor.strides(), tensor.dtype(), tensor.device());
    clear_lone_element(result.abi());
    return result;
  };
  for (Value& result : results) result = map_tensors(result.ref(), real);
} catch (const Error& error) {
  throw Error(ErrorCode::kUnsupported, error.what());
}

std::vector<Patch::Entry> without_users_code(const Backend& backend) {
  std::vector<Patch::Entry> entries;
  for (const Operator* each : all_operators()) {
    const CppEntry entry = cpp_entry(*each);
    if (entry == CppEntry::kNone) continue;
    const bool expands = entry == CppEntry::kDecomposition;
    const auto stand_in = [=, &backend, patches = thread_state.patches](const Operator& op,
                                                                        ListRef<ValueRef> args,
                                                                        std::span<Value> results) {
      if (entry == CppEntry::kFallback) fail(ErrorCode::kUnsupported, "it would fall back");
      const UseThreadState theirs(
          {.device = thread_state.device, .routes = thread_state.routes, .patches = patches});
      run_on_fakes(op, args, results, expands ? &backend : nullptr);
    };
    entries.emplace_back(*each, expands ? kComposite : DispatchKey(Key::kBackend), stand_in);
  }
  return entries;
}

}  // namespace

Support support_for(const Backend& backend, const Operator& op, ListRef<ValueRef> args) try {
  const ExampleArguments example(CompleteArguments(op, args), &backend);
  const UseThreadState alone({.patches = thread_state.patches});
  const UseBackends only(Router::only(backend));
  if (cpp_entry(op) == CppEntry::kKernel) return Support::kWhole;
  const Patch patch(without_users_code(backend));
  const ForkedRandom random;
  NoKernels no_kernels;
  const UseWatcher watch(no_kernels);
  op.call(example);
  const Operator& plain = plain_operator(op);
  const bool decomposed = plain.schema().kind == OpKind::kKernel && !no_kernels.launched.empty() &&
                          !no_kernels.launched.contains(&plain);
  return decomposed ? Support::kDecomposed : Support::kWhole;
} catch (const Error& error) {
  if (error.code() != ErrorCode::kUnsupported) throw;
  return Support::kNone;
}

bool supports(const Backend& backend, const Operator& op, ListRef<ValueRef> args) {
  return support_for(backend, op, args) != Support::kNone;
}

}  // namespace opdock
