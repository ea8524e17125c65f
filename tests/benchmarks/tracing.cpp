// Prints the median seconds of a trace: opdock_tracing real|fake|symbolic OPERATORS RUNS
// The time includes freeing the graph. tracing.py has the same function for make_fx.
#include <opdock/opdock.hpp>

#include <iostream>
#include <map>

#include "median_seconds.hpp"

namespace {

using namespace opdock;

/// Eight operators.
Tensor block(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  const Tensor hidden = relu(add(mm(x, t(weight)), bias));
  return add(tanh(mul(sigmoid(hidden), hidden)), x);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const std::map<std::string, TraceKind> kinds = {
      {"real", TraceKind::kReal}, {"fake", TraceKind::kFake}, {"symbolic", TraceKind::kSymbolic}};
  const TraceOptions options{.kind = kinds.at(words.at(1))};
  const size_t operators = std::stoul(words.at(2));
  const std::vector<Tensor> inputs = {randn({4, 16}), randn({16, 16}), randn({16})};
  const auto function = [&](TensorList in) {
    Tensor x = in[0];
    for (size_t i = 0; i < operators / 8; ++i) x = block(x, in[1], in[2]);
    return x;
  };
  std::cout << median_seconds(std::stoul(words.at(3)), [&] {
    if (trace(function, inputs, options).nodes().size() != operators) {
      throw std::logic_error("the graph has another number of nodes");
    }
  }) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
