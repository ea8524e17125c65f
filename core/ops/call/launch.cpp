#include <opdock/call/launch.hpp>
#include <opdock/ops.hpp>
#include <opdock/watcher.hpp>

#include <algorithm>
#include <list>

namespace opdock::call {
namespace {

bool is_strided(const OpdockTensor* tensor) {
  return tensor != nullptr && (tensor->flags & OPDOCK_TENSOR_CONTIGUOUS) == 0;
}

/// A Tensor over an argument's memory. The argument may be a description on the caller's stack.
Tensor borrow(const OpdockTensor& tensor) {
  const auto rank = static_cast<size_t>(tensor.dl.ndim);
  const DType dtype = from_dlpack(tensor.dl.dtype).value_or(kBool);
  return from_memory({.data = tensor.dl.data, .bytes = tensor.storage->bytes},
                     {tensor.dl.shape, rank}, {tensor.dl.strides, rank},
                     static_cast<int64_t>(tensor.dl.byte_offset) / element_size(dtype), dtype);
}

/// Contiguous stand-ins for a call's strided tensors.
class ContiguousCopies {
 public:
  ContiguousCopies(std::span<OpdockValue> args, size_t outputs) {
    for (size_t i = 0; i < args.size(); ++i) {
      OpdockValue& arg = args[i];
      if (arg.kind == OPDOCK_TENSOR) replace(arg.as.tensor, i + outputs >= args.size());
      if (arg.kind != OPDOCK_TENSORS) continue;
      const OpdockTensors given = arg.as.tensors;
      auto& list = lists_.emplace_back(given.data, given.data + given.size);
      for (const OpdockTensor*& tensor : list) replace(tensor, false);
      arg.as.tensors.data = list.data();
    }
  }

  void write_back() const {
    for (const auto& [original, stand_in] : outputs_) copy_(original, stand_in);
  }

 private:
  void replace(const OpdockTensor*& tensor, bool is_output) {
    if (!is_strided(tensor)) return;
    const Tensor original = borrow(*tensor);
    const Tensor stand_in = allocate_tensor(original.sizes(), original.dtype());
    if (is_output) {
      outputs_.emplace_back(original, stand_in);
    } else {
      inputs_.push_back(copy_(stand_in, original));
    }
    tensor = &stand_in.abi();
  }

  std::vector<Tensor> inputs_;
  std::vector<std::pair<Tensor, Tensor>> outputs_;
  std::list<std::vector<const OpdockTensor*>> lists_;
};

}  // namespace

int64_t choose(const char* argument, std::string_view given,
               std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, given);
  if (found != choices.end()) return found - choices.begin();
  const std::vector<std::string> names(choices.begin(), choices.end());
  fail("unknown {} \"{}\"; {}", argument, given, suggest(given, names));
}

void require_dtypes(const Operator& op, DTypeSet dtypes) {
  if (op.schema().dtypes.contains(dtypes)) return;
  fail("it is not defined for {}; convert to one of {}", describe(dtypes),
       describe(op.schema().dtypes));
}

bool detail::launch_boxed(const Operator& op, DTypeSet dtypes, std::span<OpdockValue> args,
                          TypedCaller typed) {
  require_dtypes(op, dtypes);
  // Copies make other calls contiguous, so nothing can do that for a copy.
  const bool needs_strides = &op == &ops::aten::copy && (is_strided(args.front().as.tensor) ||
                                                         is_strided(args.back().as.tensor));
  const Kernel* kernel = Router::current().select(op, dtypes, args, needs_strides);
  if (kernel == nullptr) return false;

  std::optional<ContiguousCopies> copies;
  if (kernel->contiguous_only) copies.emplace(args, op.schema().results);
  const auto run = [&] {
    OpdockCall call = kernel->call;
    finish_call(call, kernel->typed != nullptr ? typed.call(typed.context, kernel->typed, &call)
                                               : kernel->boxed(&call, args.data(), args.size()));
  };
  if (thread_state.watchers == nullptr) {
    run();
  } else {
    const auto erased = [](const void* context) { (*static_cast<decltype(&run)>(context))(); };
    Launch{op, *kernel->backend, args, erased, &run}.run();
  }
  if (copies) copies->write_back();
  return true;
}

}  // namespace opdock::call
