#include "pt2/weights.hpp"

#include <opdock/device.hpp>

#include <algorithm>

#include "file_kind.hpp"
#include "pt2/literals.hpp"

namespace opdock::pt2 {
namespace {

/// All of the memory as a vector, which keeps it alive.
Tensor whole(const SharedBytes& memory, DType dtype) {
  using Owner = std::shared_ptr<const void>;
  auto owner = std::make_unique<Owner>(memory.owner);
  const ExternalMemory external{
      .data = memory.bytes.data(),
      .bytes = memory.bytes.size(),
      .release = [](void* context, size_t /*bytes*/) { delete static_cast<Owner*>(context); },
      .context = owner.get()};
  const int64_t count = static_cast<int64_t>(external.bytes) / element_size(dtype);
  Tensor base = from_memory(external, count, 1, 0, dtype);
  std::ignore = owner.release();
  return base;
}

}  // namespace

Weights::Weights(const Archive& archive) : archive_(archive) {
  for (const std::string_view group : {"weights", "constants"}) {
    if (const std::optional<std::string> table = archive.payload_table(group)) {
      tables_.try_emplace(group, *table, fmt::format("the table of {}", group));
    }
  }
}

Tensor Weights::get(const std::string& name) {
  for (const auto& [group, table] : tables_) {
    if (const std::optional<Json> entry = table.root()["config"].find(name)) {
      return load(group, *entry);
    }
  }
  fail_damaged("it has no weight \"{}\"", name);
}

Tensor Weights::load(std::string_view group, const Json& entry) {
  if (entry["use_pickle"].flag()) {
    fail(ErrorCode::kUnsupported,
         "the weight \"{}\" is pickled, as tensor subclasses are, and Opdock unpickles nothing; "
         "make it a plain tensor and export again",
         entry.key());
  }
  const ir::TensorMeta meta = read_meta(entry["tensor_meta"]);
  const std::string& path = entry["path_name"].text();
  const auto [place, is_new] = payloads_.try_emplace({group, path});
  Payload& payload = place->second;
  if (is_new) payload.memory = archive_.payload(group, path);
  if (payload.memory.bytes.empty() && std::ranges::count(meta.sizes, 0) == 0) {
    fail(
        "the weight \"{}\" has no data, as on the meta device or in fake mode; load the real "
        "weights and export again",
        entry.key());
  }
  Tensor& base = payload.bases[meta.dtype];
  if (!base.defined()) {
    base = whole(payload.memory, meta.dtype);
    try {
      if (!meta.device.is_host()) base = transfer(base, meta.device);
    } catch (const Error& error) {
      fail(error.code(), "the weight \"{}\": {}", entry.key(), error.what());
    }
  }
  try {
    return make_view(base, SymIntList(meta.sizes).bits(), SymIntList(meta.strides).bits(),
                     meta.offset.bits());
  } catch (const Error& error) {
    fail_damaged("in the weight \"{}\", {}", entry.key(), error.what());
  }
}

void Weights::freeze_all_but(TensorList written) const {
  const auto is_written = [&](const auto& base) {
    return std::ranges::any_of(written,
                               [&](const Tensor& t) { return t.shares_storage(base.second); });
  };
  for (const auto& [path, payload] : payloads_) {
    if (std::ranges::any_of(payload.bases, is_written)) continue;
    for (const auto& [dtype, base] : payload.bases) base.freeze();
  }
}

}  // namespace opdock::pt2
