// Moving elements between memories, with no kernel.
#include <opdock/device_calls.hpp>

#include <algorithm>
#include <cstring>

#include "../extent.hpp"
#include "residence.hpp"

namespace opdock {
namespace device {
namespace {

/// Calls `visit(a, b)` with the places, in elements, of each element of two tensors of one shape.
template <class Visit>
void walk(IntList sizes, IntList strides_a, IntList strides_b, int64_t a, int64_t b,
          const Visit& visit) {
  if (sizes.empty()) return visit(a, b);
  const size_t rest = sizes.size() - 1;
  for (int64_t i = 0; i < sizes[0]; ++i, a += strides_a[0], b += strides_b[0]) {
    if (rest == 0) {
      visit(a, b);
    } else {
      walk(sizes.last(rest), strides_a.last(rest), strides_b.last(rest), a, b, visit);
    }
  }
}

template <size_t kBytes>
void copy_each(const RawTensor& to, const RawTensor& from) {
  auto* out = static_cast<char*>(to.address());
  const auto* in = static_cast<const char*>(from.address());
  walk(to.sizes(), to.strides(), from.strides(), 0, 0,
       [=](int64_t a, int64_t b) { std::memcpy(out + (a * kBytes), in + (b * kBytes), kBytes); });
}

void copy_on_host(const RawTensor& to, const RawTensor& from) {
  switch (element_size(to.dtype())) {
    case 1:
      return copy_each<1>(to, from);
    case 2:
      return copy_each<2>(to, from);
    case 4:
      return copy_each<4>(to, from);
    default:
      return copy_each<8>(to, from);
  }
}

/// What lies in the gaps between the elements need not fit.
std::vector<int32_t> narrow_span(const RawTensor& from, Device device) {
  const auto* wide = static_cast<const int64_t*>(from.address());
  std::vector<int32_t> narrow(static_cast<size_t>(span_of(from)));
  bool fits = true;
  for (size_t i = 0; i < narrow.size(); ++i) {
    narrow[i] = static_cast<int32_t>(wide[i]);
    fits &= narrow[i] == wide[i];
  }
  if (fits) return narrow;
  walk(from.sizes(), from.strides(), from.strides(), 0, 0,
       [&](int64_t at, int64_t /*same*/) { to_int32(wide[at], device); });
  return narrow;
}

/// A tensor's bytes in its buffer, from the first element to the last.
struct Span {
  explicit Span(const RawTensor& tensor)
      : home(*Residence::of(tensor.abi())),
        driver(home.unit.driver),
        offset(home.in_buffer(tensor.abi().dl.byte_offset)),
        bytes(home.in_buffer(span_of(tensor) * element_size(tensor.dtype()))) {}

  int32_t index() const { return home.unit.device.index; }

  const Residence& home;
  const Driver& driver;
  uint64_t offset;
  uint64_t bytes;
};

void upload(const RawTensor& to, const RawTensor& from) {
  const Span span(to);
  std::vector<int32_t> narrow;
  if (span.home.narrowed) narrow = narrow_span(from, to.device());
  Work work(span.home.unit.current_queue());
  work.use(*span.home.block, Access::kWrite);
  span.home.unit.check(
      span.driver.table.upload(span.driver.state, span.index(), work.stream(),
                               span.home.block->handle(), span.offset,
                               span.home.narrowed ? narrow.data() : from.address(), span.bytes),
      "upload");
}

void download(const RawTensor& to, const RawTensor& from) {
  const Span span(from);
  Queue& queue = span.home.unit.current_queue();
  std::vector<int32_t> narrow(span.home.narrowed ? span.bytes / sizeof(int32_t) : 0);
  for (Queue* writer : span.home.block->writers()) {
    if (writer != &queue) writer->synchronize_with_sources();
  }
  {
    Work work(queue);
    work.use(*span.home.block, Access::kRead);
    span.home.unit.check(
        span.driver.table.download(span.driver.state, span.index(), work.stream(),
                                   span.home.block->handle(), span.offset,
                                   span.home.narrowed ? narrow.data() : to.address(), span.bytes),
        "download");
  }
  queue.synchronize_with_sources();
  std::ranges::copy(narrow, static_cast<int64_t*>(to.address()));
}

/// False if the plugin cannot do it.
bool copy_from_peer(const RawTensor& to, const RawTensor& from) {
  const Span out(to);
  const Span in(from);
  const OpdockDevices& table = out.driver.table;
  if (&in.driver != &out.driver || table.copy_from_peer == nullptr || in.index() == out.index() ||
      in.bytes != out.bytes) {
    return false;
  }
  Work work(out.home.unit.current_queue());
  work.use(*in.home.block, Access::kRead);
  work.use(*out.home.block, Access::kWrite);
  out.home.unit.check(
      table.copy_from_peer(out.driver.state, out.index(), work.stream(), out.home.block->handle(),
                           out.offset, in.index(), in.home.block->handle(), in.offset, in.bytes),
      "copy from another device");
  return true;
}

/// For two tensors with one layout. It overwrites the gaps too.
void copy_span(const RawTensor& to, const RawTensor& from) {
  if (to.is_on_host() && from.is_on_host()) {
    std::memcpy(to.address(), from.address(), span_of(to) * element_size(to.dtype()));
  } else if (to.is_on_host()) {
    download(to, from);
  } else if (from.is_on_host()) {
    upload(to, from);
  } else if (!copy_from_peer(to, from)) {
    upload(to, transfer(from, kHost));
  }
}

bool same_layout(const RawTensor& a, const RawTensor& b) {
  for (int64_t d = 0; d < a.dim(); ++d) {
    if (a.size(d) > 1 && a.stride(d) != b.stride(d)) return false;
  }
  return true;
}

}  // namespace

int64_t span_of(const RawTensor& tensor) {
  return tensor.is_contiguous() ? tensor.numel()
                                : checked_extent(tensor.sizes(), tensor.strides()).span;
}

int32_t to_int32(int64_t value, Device device) {
  if (std::in_range<int32_t>(value)) return static_cast<int32_t>(value);
  fail(ErrorCode::kOutOfRange,
       "{} does not fit in int32, which is how {} stores int64; keep such numbers on the host",
       value, describe(device));
}

void transfer_into(const RawTensor& to, const RawTensor& from) {
  if (to.numel() == 0) return;
  const bool has_gaps = span_of(to) != to.numel();
  if (!has_gaps && same_layout(to, from)) return copy_span(to, from);
  if (!from.is_on_host()) return transfer_into(to, transfer(from, kHost));
  if (to.is_on_host()) return copy_on_host(to, from);
  const Tensor merged =
      has_gaps ? transfer(to, kHost) : allocate_tensor(to.sizes(), to.strides(), to.dtype());
  copy_on_host(merged, from);
  upload(to, merged);
}

}  // namespace device

Tensor transfer(const RawTensor& tensor, Device device) {
  if (!tensor.defined()) fail("transfer: the tensor is undefined");
  if (tensor.is_fake()) fail("{} is fake, so it has no elements to transfer", describe(tensor));
  Tensor result = allocate_tensor(tensor.sizes(), tensor.strides(), tensor.dtype(), device);
  if (tensor.numel() > 0) device::copy_span(result, tensor);
  return result;
}

}  // namespace opdock
