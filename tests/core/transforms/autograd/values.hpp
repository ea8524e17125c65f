#pragma once

#include <support/tensors.hpp>

namespace opdock::test {

inline Tensor constant(std::initializer_list<double> values) { return tensor<double>(values); }
inline Tensor leaf(std::initializer_list<double> values) {
  return set_requires_grad(constant(values));
}

/// The gradient of the sum of `output`, which can be asked for again.
inline std::vector<double> slopes(const Tensor& output, const Tensor& input) {
  return elements(grad(sum(output), input, {.retain_graph = true})[0]);
}

/// The names of the operators of its lifetime, each followed by a space.
class Calls : Mode {
 public:
  std::string take() { return std::exchange(names_, {}); }

 private:
  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    names_.append(op.name().substr(op.name().find("::") + 2)).append(" ");
    op.call(args, results);
  }

  std::string names_;
  UseMode use_{*this};
};

}  // namespace opdock::test
