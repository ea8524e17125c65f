#include <opdock/describe.hpp>
#include <opdock/device.hpp>
#include <opdock/fail.hpp>
#include <opdock/tensor.hpp>

namespace opdock {
namespace {

void require_readable(const Tensor& tensor) {
  tensor.impl()->attachments.check_read(tensor);
  if (tensor.is_fake()) {
    fail("{} is fake, so it has no elements to read or write", describe(tensor));
  }
}

/// `offset` counts from the first element.
Scalar element_of(const RawTensor& tensor, int64_t offset) {
  if (!tensor.is_on_host()) {
    const Tensor one = make_view(tensor, {}, tensor.storage_offset() + offset);
    return element_of(transfer(one, kHost), 0);
  }
  const auto* first = static_cast<const char*>(tensor.address());
  return Scalar::load(first + (offset * element_size(tensor.dtype())), tensor.dtype());
}

}  // namespace

void fail_rank(size_t rank) { fail("{} dimensions are too many; the limit is {}", rank, kMaxRank); }

void RawTensor::fail_dim(int64_t d) const {
  fail(ErrorCode::kOutOfRange, "{} has no dimension {}", describe(*this), d);
}

void Tensor::fail_element_type(DType asked) const {
  fail("the elements are {}, not {}; convert the tensor first", dtype(), asked);
}

void RawTensor::fail_read_only() const {
  fail("cannot write to {}, which is {}; clone it first", describe(*this),
       is_constant() ? "constant" : "read-only");
}

void Tensor::check_read() const {
  require_readable(*this);
  if (!is_on_host()) {
    fail("{} is on {}, whose memory has no address; move it to the host with `to`", describe(*this),
         describe(device()));
  }
}

Tensor start_family(Tensor view) {
  static constinit std::atomic<uint32_t> next = 0;
  // Odd, so that it is never a new tensor's.
  view.impl()->family = next.fetch_add(2, std::memory_order_relaxed) + 1;
  return view;
}

Scalar Tensor::at(IntList indices) const {
  require_readable(*this);
  bool inside = indices.size() == sizes().size();
  int64_t offset = 0;
  for (size_t d = 0; inside && d < indices.size(); ++d) {
    inside = indices[d] >= 0 && indices[d] < sizes()[d];
    if (inside) offset += indices[d] * strides()[d];
  }
  if (!inside) {
    fail(ErrorCode::kOutOfRange, "{} has no element {}", describe(*this), describe_list(indices));
  }
  return element_of(*this, offset);
}

Scalar Tensor::item() const {
  require_readable(*this);
  if (numel() != 1) fail("item() needs one element, and {} has {}", describe(*this), numel());
  return element_of(*this, 0);
}

}  // namespace opdock
