// Matching a plugin's kernels with the host's operators.
#include <fmt/format.h>

#include "host.hpp"

namespace opdock {
namespace {

/// Why the kernel cannot serve the operator, or nothing if it can.
std::string objection(const Backend& backend, const Operator& op, const OpdockKernel& kernel) {
  const Schema& schema = op.schema();
  if (schema.kernel_signature.empty()) return "a plugin can have no kernel for it";
  if (kernel.signature->hash != schema.kernel_hash) {
    const char* text = kernel.signature->text;
    return fmt::format(
        "the signatures differ, so rebuild the plugin against this SDK\n"
        "    plugin: {}\n    host:   {}",
        text != nullptr ? text : "(not given)", schema.kernel_signature);
  }
  if ((kernel.typed == nullptr) == (kernel.boxed == nullptr)) {
    return "it must set exactly one of `typed` and `boxed`";
  }
  if (kernel.dtypes == nullptr || kernel.dtype_count == 0) return "it must list its dtypes";
  if (backend.kernel(op) != nullptr) return "it was added twice";
  return {};
}

}  // namespace

void add_kernel(Backend& backend, const OpdockKernel& offered) {
  const OpdockKernel kernel = read_struct(offered);
  const OpdockSignature* signature = kernel.signature;
  if (signature == nullptr || !OPDOCK_HAS(OpdockSignature, signature, hash) ||
      signature->op == nullptr) {
    backend.refused.emplace_back("a kernel names no operator: set its struct_size and signature");
    return;
  }
  const Operator* op = find_operator(signature->op);
  if (op == nullptr) {
    backend.skipped.emplace_back(signature->op);
    return;
  }
  if (const std::string reason = objection(backend, *op, kernel); !reason.empty()) {
    backend.refused.push_back(fmt::format("the kernel for {} is refused: {}", op->name(), reason));
    return;
  }
  DTypeSet dtypes;
  for (const DLDataType dlpack : std::span(kernel.dtypes, kernel.dtype_count)) {
    if (const std::optional<DType> dtype = from_dlpack(dlpack)) dtypes = dtypes | *dtype;
  }
  Kernel& added = backend.kernels[op->index()];
  added.backend = &backend;
  added.typed = kernel.typed;
  added.boxed = kernel.boxed;
  added.accepts = kernel.accepts;
  added.declared = dtypes;
  added.dtypes = dtypes & op->schema().dtypes;
  added.contiguous_only = (kernel.flags & OPDOCK_KERNEL_CONTIGUOUS) != 0;
  added.wide_numbers = (kernel.flags & OPDOCK_KERNEL_WIDE_NUMBERS) != 0;
  added.host_numbers = (kernel.flags & OPDOCK_KERNEL_HOST_NUMBERS) != 0;
  added.call.struct_size = sizeof(OpdockCall);
  added.call.kernel_data = kernel.data;
}

}  // namespace opdock
