// What a call does at kFake.
#include <opdock/call/output.hpp>
#include <opdock/dispatch.hpp>
#include <opdock/fake.hpp>
#include <opdock/library.hpp>
#include <opdock/map_tensors.hpp>
#include <opdock/size_mode.hpp>

namespace opdock {
namespace {

template <class Visit>
void for_each_written(const Operator& op, ListRef<ValueRef> args, const Visit& visit) {
  for (size_t i = 0; i < args.size(); ++i) {
    if (writes(op, args, i)) for_each_tensor(args[i], visit);
  }
}

void require_fake_storage(const Tensor& written) {
  // A fake view of a real tensor has its memory.
  if (written.is_fake() && written.abi().dl.data == nullptr) return;
  fail(
      "it would write fake elements to {}, whose storage is real; convert that with to_fake, or "
      "call inside a FakeMode",
      describe(written));
}

void run_variant(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  const PlainCall plain = plain_call(op, args);
  dispatch(*plain.op, Key::kFake, plain.args(), results);
  const Tensor& result = results[0].tensor();
  call::check_destination(*plain.destination, result.sym_sizes(), result.dtype());
  plain.destination->note_write();
  results[0] = *plain.destination;
}

void run_fake(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  // A size mode sees the program's arithmetic, and not that which predicts a kernel.
  const StackTop<SizeMode> no_size_modes(thread_state.size_modes, nullptr);
  if (!thread_state.included.has(Key::kFake)) for_each_written(op, args, require_fake_storage);
  if (op.has_shape_rule()) {
    op.infer(args, results);
    for_each_written(op, args, [](const Tensor& written) { written.note_write(); });
  } else if (op.schema().variant_of != nullptr) {
    run_variant(op, args, results);
  } else if (op.has_decomposition()) {
    const FakeMode factories;
    op.decompose(args, results);
  } else {
    fail(ErrorCode::kUnsupported,
         "nothing says what it gives for fake tensors; register a kernel at kFake or kComposite");
  }
}

/// Nobody else holds the argument, so the result need not stay over real memory.
Tensor lift_fresh(const Tensor& self) {
  if (self.is_fake()) {
    return make_fake_view(self, self.sym_sizes(), self.sym_strides(), self.sym_storage_offset());
  }
  return to_fake(self);
}

[[maybe_unused]] const Library& registered =
    builtin_library().fallback(kFake, run_fake).impl("aten::lift_fresh", kFake, lift_fresh);

}  // namespace
}  // namespace opdock
