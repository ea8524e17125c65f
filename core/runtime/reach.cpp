#include "reach.hpp"

#include <opdock/device.hpp>

#include <algorithm>

#include "table/table.hpp"

namespace opdock {
namespace {

constexpr DTypeSet without(DTypeSet all, DTypeSet some) {
  return DTypeSet::from_bits(all.bits() & ~some.bits());
}

}  // namespace

DTypeSet dtypes_on(const Kernel& kernel, Device device) {
  if (kernel.backend->devices.empty()) return kernel.dtypes;
  if (!info_of(serving_device(*kernel.backend, device)).int64_as_int32) return kernel.declared;
  return kernel.declared.contains(kInt32) ? kernel.declared | kInt64
                                          : without(kernel.declared, kInt64);
}

bool decomposes(const Operator& op) {
  return op.is_generated() ? OperatorTable::functions(op).decompose != nullptr
                           : op.has_decomposition();
}

Reach::Reach(const Lineup& lineup, const Backend& backend, Device device)
    : lineup_(lineup), backend_(backend), device_(device) {
  for (const auto& [index, kernel] : backend.kernels) {
    halves_ = halves_ | (kernel.dtypes & (DTypeSet(kFloat16) | kBFloat16));
  }
}

DTypeSet Reach::by_kernel(const Operator& op) const {
  const auto of = [&](const Backend& backend) {
    const Kernel* kernel = backend.kernel(op);
    return kernel != nullptr ? dtypes_on(*kernel, device_) & op.schema().dtypes : DTypeSet();
  };
  const auto pin = lineup_.pins.find(op.index());
  if (pin == lineup_.pins.end()) return of(backend_);
  return op.schema().kind == OpKind::kComposite ? kAllDTypes : of(backend_) | of(*pin->second);
}

bool Reach::costliest_suffices(const Operator& op) const {
  return backend_.devices.empty() && device_.is_host() && op.schema().costliest != nullptr;
}

DTypeSet Reach::by_decomposition(const Operator& op) {
  // While it is being worked out it is empty, which ends a cycle.
  const auto [place, fresh] = known_.try_emplace(&op);
  if (!fresh || !decomposes(op)) return place->second;
  const Schema& schema = op.schema();
  DTypeSet served = kAllDTypes;
  for (const Operator* piece : schema.uses) served = served & as_piece(*piece);
  if (costliest_suffices(op)) served = served | as_piece(*schema.costliest);
  return place->second = served;
}

DTypeSet Reach::as_piece(const Operator& op) {
  const Schema& schema = op.schema();
  if (schema.kind == OpKind::kView) return kAllDTypes;
  const DTypeSet defined = schema.dtypes.empty() ? kAllDTypes : schema.dtypes;
  DTypeSet served = (by_kernel(op) | by_decomposition(op)) & defined;
  if (served.contains(kFloat32)) served = served | halves_;
  return served.empty() ? served : served | without(kAllDTypes, defined);
}

void Reach::find_missing(const Operator& op, DType dtype, std::set<const Operator*>& seen,
                         std::vector<const Operator*>& found) {
  if (!seen.insert(&op).second) return;
  if (!decomposes(op)) found.push_back(&op);
  for (const Operator* piece : op.schema().uses) {
    if (costliest_suffices(op) && piece != op.schema().costliest) continue;
    if (!as_piece(*piece).contains(dtype)) find_missing(*piece, dtype, seen, found);
  }
}

std::vector<const Operator*> Reach::missing(const Operator& op, DType dtype) {
  std::set<const Operator*> seen;
  std::vector<const Operator*> found;
  find_missing(op, dtype, seen, found);
  std::ranges::sort(found, {}, &Operator::name);
  return found;
}

}  // namespace opdock
