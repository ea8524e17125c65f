// Faults that any kernel could have. The sound kernel runs on dense copies, which are gathered and
// scattered as the faulty one would do it, but never outside a storage.
#include <opdock/plugin.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <thread>

#include "wrapper.hpp"

namespace faulty {
namespace {

using namespace opdock::plugin;
using Bytes = std::vector<std::byte>;
using Numbers = std::vector<int64_t>;

Numbers dense_strides(In tensor) {
  Numbers strides(static_cast<size_t>(tensor.dim()), 1);
  for (int64_t d = tensor.dim() - 1; d > 0; --d) strides[d - 1] = strides[d] * tensor.size(d);
  return strides;
}

/// What was first remembered under a key.
template <class T>
std::vector<T> first_of(WrappedKernel& kernel, const Numbers& key, const std::vector<T>& now) {
  const std::scoped_lock lock(kernel.wrapper->mutex);
  const auto given = std::as_bytes(std::span(now));
  const Bytes& kept = kernel.memory.try_emplace(key, given.begin(), given.end()).first->second;
  std::vector<T> first = now;
  std::copy_n(kept.begin(), std::min(kept.size(), given.size()),
              reinterpret_cast<std::byte*>(first.data()));
  return first;
}

/// One argument, and its dense copy.
class Operand {
 public:
  Operand(WrappedKernel& kernel, In tensor)
      : kernel_(kernel),
        fault_(kernel.wrapper->fault),
        tensor_(tensor),
        size_(element_size(tensor.dtype())),
        strides_(dense_strides(tensor)),
        bytes_(static_cast<size_t>(tensor.numel() * size_), std::byte{0xF5}),
        storage_{sizeof storage_, 0, 0, 0, bytes_.size()},
        dense_(tensor.abi()) {
    dense_.flags = OPDOCK_TENSOR_CONTIGUOUS;
    dense_.dl.data = bytes_.data();
    dense_.dl.byte_offset = 0;
    dense_.dl.strides = strides_.data();
    dense_.storage = &storage_;
  }

  const OpdockTensor* dense() const { return &dense_; }

  /// The dense copy's elements, or none if they are not float32.
  std::span<float> floats() {
    return {reinterpret_cast<float*>(bytes_.data()),
            tensor_.dtype() == f32 ? bytes_.size() / sizeof(float) : 0};
  }

  bool is_whole_tiles() const {
    const int64_t rank = tensor_.dim();
    return rank < 2 || (tensor_.size(rank - 1) % 16 == 0 && tensor_.size(rank - 2) % 16 == 0);
  }

  void gather() {
    const std::vector<std::byte*> places = addresses();
    for (size_t i = 0; i < places.size(); ++i) std::memcpy(&bytes_[i * size_], places[i], size_);
    spoil_values();
    if (fault_ == "stale-elements") {
      Numbers key(tensor_.sizes().begin(), tensor_.sizes().end());
      key.push_back(static_cast<int64_t>(tensor_.abi().storage->id));
      std::ranges::copy(first_of(kernel_, key, bytes_), bytes_.begin());
    }
    if (fault_ == "scratch" && !places.empty()) *places.back() ^= std::byte{1};
  }

  void scatter() {
    spoil_values();
    std::vector<std::byte*> places = addresses();
    const int64_t count = tensor_.numel();
    if (fault_ == "tail" && count > 8) places.resize(count - (count % 8));
    if (fault_ == "whole-rows" && count % 64 == 0) places.pop_back();
    if (fault_ == "lone-element" && count == 1) places.clear();
    for (size_t i = 0; i < places.size(); ++i) std::memcpy(places[i], &bytes_[i * size_], size_);
    if (fault_ == "overrun" && tensor_.is_contiguous() && count % 4 != 0) {
      std::memset(places.back() + size_, 0, size_);
    }
  }

  /// The elements pass through memory that all calls share, with no lock from end to end.
  void share() {
    const auto swap = [&](bool back) {
      const std::scoped_lock lock(kernel_.wrapper->mutex);
      Bytes& shared = kernel_.memory[{}];
      shared.resize(std::max(shared.size(), bytes_.size()));
      std::copy_n((back ? shared : bytes_).begin(), bytes_.size(),
                  (back ? bytes_ : shared).begin());
    };
    swap(false);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    swap(true);
  }

 private:
  Numbers assumed_strides() const {
    Numbers strides(tensor_.strides().begin(), tensor_.strides().end());
    const bool channels_last = tensor_.dim() >= 4 && tensor_.stride(1) == 1;
    if (fault_ == "strides" || (fault_ == "channels-last" && channels_last)) return strides_;
    if (fault_ == "stale-strides") {
      return first_of(kernel_, {tensor_.sizes().begin(), tensor_.sizes().end()}, strides);
    }
    for (int64_t d = 0; d < tensor_.dim(); ++d) {
      if (fault_ == "stride-zero" && strides[d] == 0) strides[d] = strides_[d];
      if (fault_ == "inner-stride" && d == tensor_.dim() - 1) strides[d] = 1;
      if (fault_ == "rank-limit" && d < tensor_.dim() - 4)
        strides[d] = strides[d + 1] * tensor_.size(d + 1);
      if (fault_ == "16-bit-size" && tensor_.size(d) > 0xFFFF) strides[d] = 0;
    }
    return strides;
  }

  std::vector<std::byte*> addresses() {
    if (tensor_.numel() == 0) return {};
    const Numbers strides = assumed_strides();
    Numbers offsets{0};
    for (int64_t d = tensor_.dim() - 1; d >= 0; --d) {
      const size_t inner = offsets.size();
      for (int64_t at = 1; at < tensor_.size(d); ++at) {
        for (size_t i = 0; i < inner; ++i) offsets.push_back(offsets[i] + (at * strides[d]));
      }
    }
    const OpdockTensor& abi = tensor_.abi();
    auto start = static_cast<int64_t>(abi.dl.byte_offset);
    if (fault_ == "offset") start = 0;
    if (fault_ == "alignment")
      start -= static_cast<int64_t>(reinterpret_cast<uintptr_t>(tensor_.data()) % 16);
    const bool wraps = fault_ == "32-bit-offset";
    const int64_t last = static_cast<int64_t>(abi.storage->bytes) - size_;
    std::vector<std::byte*> places;
    places.reserve(offsets.size());
    for (const int64_t offset : offsets) {
      const int64_t at = start + ((wraps ? static_cast<uint32_t>(offset) : offset) * size_);
      places.push_back(at >= 0 && at <= last ? static_cast<std::byte*>(abi.dl.data) + at
                                             : beyond_.data());
    }
    return places;
  }

  template <class T, class Change>
  void change(std::string_view fault, DType dtype, const Change& changed) {
    if (fault_ != fault || tensor_.dtype() != dtype) return;
    for (T& x : std::span(reinterpret_cast<T*>(bytes_.data()), tensor_.numel())) x = changed(x);
  }

  void spoil_values() {
    change<float>("nan-lost", f32, [](float x) { return std::isnan(x) ? 0 : x; });
    change<float>("saturates", f32,
                  [](float x) { return std::isinf(x) ? std::copysign(1e30F, x) : x; });
    change<uint32_t>("tf32", f32, [](uint32_t bits) { return bits & ~0x1FFFU; });
    change<uint32_t>("nan-rounded", f32,
                     [](uint32_t bits) { return bits == INT32_MAX ? bits + 1 : bits; });
    change<double>("through-float32", f64, [](double x) { return static_cast<float>(x); });
    change<int64_t>("through-float", i64, [](int64_t x) {
      return x < INT64_MAX - 1024 ? static_cast<int64_t>(static_cast<double>(x)) : x;
    });
    change<int64_t>("through-int32", i64, [](int64_t x) { return static_cast<int32_t>(x); });
    change<int64_t>("through-int16", i64,
                    [](int64_t x) { return x > 0 && x < 1 << 20 ? x & 0xFFFF : x; });
  }

  WrappedKernel& kernel_;
  const std::string& fault_;
  In tensor_;
  int64_t size_;
  Numbers strides_;
  Bytes bytes_;
  OpdockStorage storage_;
  OpdockTensor dense_;
  Bytes beyond_ = Bytes(8, std::byte{0xFF});  ///< stands for whatever lies outside the storage
};

/// Loses what is not finite in one factor, if the other has a zero.
void skip_zeros(Operand& left, Operand& right) {
  if (std::ranges::count(left.floats(), 0.0F) == 0) return;
  std::ranges::replace_if(right.floats(), [](float x) { return !std::isfinite(x); }, 0.0F);
}

bool is_empty(const OpdockValue& arg) {
  return arg.kind == OPDOCK_TENSOR && arg.as.tensor->numel == 0;
}

}  // namespace

OpdockStatus run_spoilt(WrappedKernel& kernel, OpdockCall* call,
                        std::span<const OpdockValue> given) {
  const std::string& fault = kernel.wrapper->fault;
  std::vector<OpdockValue> args(given.begin(), given.end());
  std::deque<Operand> inputs;
  std::deque<Operand> outputs;
  std::deque<std::vector<const OpdockTensor*>> lists;
  std::deque<Numbers> attributes;
  for (size_t i = 0; i < args.size(); ++i) {
    if (kernel.wrapper->argument >= 0 && std::cmp_not_equal(i, kernel.wrapper->argument)) continue;
    OpdockValue& arg = args[i];
    if (fault == "empty-input" && is_empty(arg)) return nullptr;
    const auto replace = [&](const OpdockTensor*& tensor) {
      auto& operands = i + kernel.outputs >= args.size() ? outputs : inputs;
      if (tensor != nullptr && tensor->numel > 0)
        tensor = operands.emplace_back(kernel, tensor).dense();
    };
    const Numbers key{static_cast<int64_t>(i), arg.kind};
    if (arg.kind == OPDOCK_TENSOR) {
      replace(arg.as.tensor);
    } else if (arg.kind == OPDOCK_TENSORS) {
      const OpdockTensors old = arg.as.tensors;
      std::ranges::for_each(lists.emplace_back(old.data, old.data + old.size), replace);
      arg.as.tensors.data = lists.back().data();
    } else if (fault == "attribute" && arg.kind == OPDOCK_INTS) {
      const Numbers now(arg.as.ints.data, arg.as.ints.data + arg.as.ints.size);
      arg.as.ints.data = attributes.emplace_back(first_of(kernel, key, now)).data();
    } else if (fault == "attribute" && arg.kind != OPDOCK_NONE) {
      arg.as.i = first_of(kernel, key, Numbers{arg.as.i})[0];
    }
  }
  if (fault == "write-first") {
    for (Operand& output : outputs) output.scatter();
  }
  for (Operand& input : inputs) input.gather();
  if (fault == "whole-tiles" && std::ranges::all_of(inputs, &Operand::is_whole_tiles)) {
    for (Operand& input : inputs) std::ranges::fill(input.floats(), 0.0F);
  }
  if (fault == "nan-beside-zero" && inputs.size() >= 2) skip_zeros(inputs.end()[-2], inputs.back());
  OpdockStatus status = kernel.run(call, args);
  if (status != nullptr && fault == "index-code") {
    // Only the host can free it.
    static std::vector<OpdockStatus> lost;
    lost.push_back(status);
    return call->host->error(OPDOCK_INTERNAL, "something went wrong");
  }
  for (Operand& output : outputs) {
    if (fault == "shared-scratch") output.share();
    output.scatter();
  }
  return status;
}

}  // namespace faulty
