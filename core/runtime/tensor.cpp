#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/tensor.hpp>

namespace opdock {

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

Device RawTensor::other_device() const { return kHost; }  // TODO(devices)

void Tensor::check_read() const {
  impl_->attachments.check_read(*this);
  if (is_fake()) fail("{} is fake, so it has no elements to read or write", describe(*this));
}

Tensor start_family(Tensor view) {
  static constinit std::atomic<uint32_t> next = 0;
  // Odd, so that it is never a new tensor's.
  view.impl()->family = next.fetch_add(2, std::memory_order_relaxed) + 1;
  return view;
}

Scalar Tensor::at(IntList indices) const {
  const auto* first = static_cast<const char*>(data());
  bool inside = indices.size() == sizes().size();
  int64_t offset = 0;
  for (size_t d = 0; inside && d < indices.size(); ++d) {
    inside = indices[d] >= 0 && indices[d] < sizes()[d];
    if (inside) offset += indices[d] * strides()[d];
  }
  if (!inside) {
    fail(ErrorCode::kOutOfRange, "{} has no element {}", describe(*this), describe_list(indices));
  }
  return Scalar::load(first + (offset * element_size(dtype())), dtype());
}

Scalar Tensor::item() const {
  const void* first = data();
  if (numel() != 1) fail("item() needs one element, and {} has {}", describe(*this), numel());
  return Scalar::load(first, dtype());
}

}  // namespace opdock
