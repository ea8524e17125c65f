#include "run/buffer.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>

#include "elements.hpp"

namespace opdock::conformance {
namespace {

/// Longer than an unrolled vector loop's step, and a multiple of any alignment.
constexpr int64_t kGuardBytes = 512;

/// Address space that takes memory only where it is touched.
Tensor map_lazily(int64_t bytes) {
  const auto size = static_cast<size_t>(bytes);
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) fail(ErrorCode::kOutOfMemory, "cannot map {} bytes", bytes);
  const auto unmap = [](void* context, size_t count) { munmap(context, count); };
  return from_memory({.data = data, .bytes = size, .release = unmap, .context = data}, bytes, 1, 0,
                     kUInt8);
}

const std::byte* bytes_of(const Tensor& tensor) {
  return static_cast<const std::byte*>(tensor.data());
}

}  // namespace

void poison(const Tensor& tensor, Poison with) {
  const int64_t bytes = tensor.numel() * element_size(tensor.dtype());
  std::fill_n(static_cast<Poison*>(tensor.mutable_data()), bytes / 2, with);
  if (bytes % 2 != 0) static_cast<uint8_t*>(tensor.mutable_data())[bytes - 1] = 0xF5;
}

Buffer::Buffer(IntList sizes, DType dtype, const Geometry& geometry, Poison with) {
  const int64_t size = element_size(dtype);
  int64_t slab = (geometry.offset + 1) * size;
  int64_t slabs = 1;
  int64_t step = 0;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (d == geometry.far) {
      slabs = sizes[d];
      step = geometry.strides[d] * size;
    } else {
      slab += std::max<int64_t>(sizes[d] - 1, 0) * geometry.strides[d] * size;
    }
  }
  const int64_t bytes = ((slabs - 1) * step) + slab;
  const Tensor memory = geometry.far ? map_lazily(bytes + (2 * kGuardBytes))
                                     : allocate_tensor(bytes + (2 * kGuardBytes), kUInt8);
  for (int64_t i = 0; i < slabs; ++i) {
    // From an even address, as `poison` needs.
    slabs_.push_back(make_view(memory, slab + (2 * kGuardBytes), 1, i * step / 2 * 2));
    poison(slabs_.back(), with);
  }
  tensor_ = from_memory(
      {.data = memory.mutable_data<uint8_t>() + kGuardBytes, .bytes = static_cast<size_t>(bytes)},
      sizes, geometry.strides, geometry.offset, dtype);
}

void Buffer::move_to(const Geometry& geometry) {
  tensor_ = make_view(tensor_, tensor_.sizes(), geometry.strides, geometry.offset);
}

void Buffer::remember() {
  remembered_.clear();
  for (const Tensor& slab : slabs_) remembered_.push_back(contiguous_copy(slab));
}

std::string Buffer::damage(bool is_output) const {
  const int64_t size = element_size(tensor_.dtype());
  const std::byte* first = bytes_of(tensor_);
  std::vector<int64_t> own;
  if (is_output && !tensor_.is_contiguous()) own = element_offsets(tensor_);
  for (size_t i = 0; i < slabs_.size(); ++i) {
    const std::byte* now = bytes_of(slabs_[i]);
    const int64_t count = slabs_[i].numel();
    auto* before = static_cast<std::byte*>(remembered_[i].mutable_data());
    const auto excuse = [&](int64_t offset, int64_t elements) {
      const int64_t at = (first - now) + (offset * size);
      if (at >= 0 && at < count) std::copy_n(now + at, elements * size, before + at);
    };
    if (is_output && tensor_.is_contiguous()) excuse(0, tensor_.numel());
    for (const int64_t offset : own) excuse(offset, 1);
    if (std::memcmp(now, before, static_cast<size_t>(count)) == 0) continue;
    const int64_t distance = std::mismatch(now, now + count, before).first - first;
    return fmt::format("at offset {} from its first element",
                       (distance < 0 ? distance - size + 1 : distance) / size);
  }
  return {};
}

}  // namespace opdock::conformance
