#include "run/buffer.hpp"

#include <opdock/device_calls.hpp>
#include <opdock/fail.hpp>
#include <opdock/ops.hpp>

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>

#include "elements.hpp"

namespace opdock::conformance {
namespace {

/// Address space that takes memory only where it is touched.
Tensor map_lazily(int64_t count, DType dtype) {
  const auto size = static_cast<size_t>(count * element_size(dtype));
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) fail(ErrorCode::kOutOfMemory, "cannot map {} bytes", size);
  const auto unmap = [](void* context, size_t bytes) { munmap(context, bytes); };
  return from_memory({.data = data, .bytes = size, .release = unmap, .context = data}, count, 1, 0,
                     dtype);
}

/// A device may touch all that it allocates, so it gets gigabytes only if it says that it has them.
void require_room(Device device, int64_t bytes) {
  if (info_of(device).memory_bytes / 2 >= static_cast<uint64_t>(bytes)) return;
  fail(ErrorCode::kOutOfMemory, "{} has no room for {} bytes", describe(device), bytes);
}

const std::byte* bytes_of(const Tensor& tensor) {
  return static_cast<const std::byte*>(tensor.data());
}

}  // namespace

Buffer::Buffer(IntList sizes, DType dtype, const Geometry& geometry, Poison with, Device device)
    : poison_(with), device_(device) {
  int64_t slab = geometry.offset + 1;
  int64_t slabs = 1;
  int64_t step = 0;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (d == geometry.far) {
      slabs = sizes[d];
      step = geometry.strides[d];
    } else {
      slab += std::max<int64_t>(sizes[d] - 1, 0) * geometry.strides[d];
    }
  }
  const int64_t size = element_size(dtype);
  const int64_t front = device.is_host() ? kGuardBytes / size : 0;
  const int64_t guards = front + (kGuardBytes / size);
  const int64_t span = ((slabs - 1) * step) + slab;
  const int64_t count = span + guards;
  Tensor remote;
  if (!device.is_host()) {
    if (geometry.far) require_room(device, count * size);
    remote = allocate_tensor(count, IntList(), dtype, device);
    tensor_ = make_view(remote, sizes, geometry.strides, geometry.offset);
  }
  const Tensor memory = geometry.far ? map_lazily(count, dtype) : allocate_tensor(count, dtype);
  for (int64_t i = 0; i < slabs; ++i) {
    const auto part = [&](const Tensor& whole) {
      return whole.defined() ? make_view(whole, slab + guards, 1, i * step) : whole;
    };
    slabs_.push_back({part(memory), part(remote), {}});
    fill(slabs_.back().image);
  }
  image_ = from_memory({.data = static_cast<std::byte*>(memory.mutable_data()) + (front * size),
                        .bytes = static_cast<size_t>(span * size)},
                       sizes, geometry.strides, geometry.offset, dtype);
  if (device.is_host()) tensor_ = image_;
}

void Buffer::fill(const Tensor& slab) const {
  const auto pattern = static_cast<uint16_t>(poison_);
  if (slab.dtype() == kInt64 && info_of(device_).int64_as_int32) {
    std::fill_n(slab.mutable_data<int64_t>(), slab.numel(),
                static_cast<int32_t>(pattern * 0x10001U));
  } else if (element_size(slab.dtype()) == 1) {
    std::fill_n(static_cast<uint8_t*>(slab.mutable_data()), slab.numel(), pattern & 0xFFU);
  } else {
    std::fill_n(static_cast<uint16_t*>(slab.mutable_data()),
                slab.numel() * element_size(slab.dtype()) / 2, pattern);
  }
}

void Buffer::move_to(const Geometry& geometry) {
  image_ = make_view(image_, image_.sizes(), geometry.strides, geometry.offset);
  tensor_ = make_view(tensor_, image_.sizes(), geometry.strides, geometry.offset);
}

void Buffer::freeze() {
  send();
  tensor_.freeze();
}

void Buffer::send() {
  for (Slab& slab : slabs_) {
    slab.sent = contiguous_copy(slab.image);
    if (device_.is_host() || tensor_.is_constant()) continue;
    tensor_.note_write();
    device::transfer_into(slab.on_device, slab.image);
  }
}

void Buffer::send_ahead() {
  staged_ = transfer(image_, device_);
  for (Slab& slab : slabs_) {
    slab.sent = contiguous_copy(slab.image);
    const Tensor poison = allocate_tensor(slab.image.sizes(), slab.image.dtype());
    fill(poison);
    device::transfer_into(slab.on_device, poison);
  }
}

void Buffer::deliver(bool by_kernel) const { copy_(tensor_, by_kernel ? staged_ : image_); }

void Buffer::fetch() const {
  if (device_.is_host()) return;
  for (const Slab& slab : slabs_) device::transfer_into(slab.image, slab.on_device);
}

std::string Buffer::damage(bool is_output) const {
  const int64_t size = element_size(image_.dtype());
  const std::byte* first = bytes_of(image_);
  std::vector<int64_t> own;
  if (is_output && !image_.is_contiguous()) own = element_offsets(image_);
  for (const Slab& slab : slabs_) {
    const std::byte* now = bytes_of(slab.image);
    const int64_t count = slab.image.numel() * size;
    auto* before = static_cast<std::byte*>(slab.sent.mutable_data());
    const auto excuse = [&](int64_t offset, int64_t elements) {
      const int64_t at = (first - now) + (offset * size);
      if (at >= 0 && at < count) std::copy_n(now + at, elements * size, before + at);
    };
    if (is_output && image_.is_contiguous()) excuse(0, image_.numel());
    for (const int64_t offset : own) excuse(offset, 1);
    if (std::memcmp(now, before, static_cast<size_t>(count)) == 0) continue;
    const int64_t distance = std::mismatch(now, now + count, before).first - first;
    return fmt::format("at offset {} from its first element",
                       (distance < 0 ? distance - size + 1 : distance) / size);
  }
  return {};
}

}  // namespace opdock::conformance
