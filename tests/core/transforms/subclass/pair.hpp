#pragma once

#include <support/tensors.hpp>

namespace opdock::test {

/// The elements of each leaf, one leaf after another.
inline std::vector<double> all_elements(const Tensor& tensor) {
  std::vector<double> values;
  for (const Tensor& leaf : leaves_of(tensor)) {
    for (const double value : elements(leaf)) values.push_back(value);
  }
  return values;
}

/// A pure wrapper that runs each call on two tensors.
class Pair : public Subclass {
 public:
  Pair(Tensor first, Tensor second) : sides_{std::move(first), std::move(second)} {}

  static Tensor of(const Tensor& first, const Tensor& second) {
    return make_wrapper(first, first.dtype(), std::make_shared<Pair>(first, second));
  }

  bool dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    const auto on_side = [&](size_t side) {
      return op.call(MappedArguments(args, [&](const Tensor& tensor) {
        const Pair* pair = subclass_as<Pair>(tensor);
        return pair != nullptr ? pair->sides_[side] : tensor;
      }));
    };
    const std::vector<Value> first = on_side(0);
    const std::vector<Value> second = on_side(1);
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = of(first[i].tensor(), second[i].tensor());
    }
    return true;
  }

  std::vector<Tensor> inner() const override { return sides_; }
  Tensor rebuild(TensorList parts) override { return of(parts[0], parts[1]); }

 private:
  std::vector<Tensor> sides_;
};

}  // namespace opdock::test
