// Seeded programs of views and writes, against finite differences.
#include <random>

#include "values.hpp"

namespace opdock::test {
namespace {

/// A smooth function of all that it makes. No step needs a tensor that a later one overwrites.
Tensor random_program(unsigned seed, const Tensor& input) {
  std::mt19937 random(seed);
  const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
  std::vector<Tensor> all{input * 1, to(counting({3, 4}), kFloat64)};
  for (int step = 0; step < 12; ++step) {
    const Tensor x = all[static_cast<size_t>(below(std::ssize(all)))];
    const Tensor y = all[static_cast<size_t>(below(std::ssize(all)))];
    const int64_t d = below(std::max<int64_t>(x.dim(), 1));
    const std::function<Tensor()> steps[] = {
        [&] { return add_(x, mean(y)); },
        [&] { return mul_(x, sin(mean(y))); },
        [&] { return copy_(x, cos(clone(x))); },
        [&] { return unsqueeze(x, 0); },
        [&] { return x + mean(y); },
        [&] { return select(x, d, -1); },
        [&] { return slice(x, d, x.sym_size(d) / 2, std::nullopt, 1 + below(2)); },
        [&] { return transpose(x, d, 0); },
        [&] { return reshape(x, {-1}); },
        [&] { return fill_(select(x, d, 0), step); },
        [&] { return add_(x, slice(x, d, 0, 1)); }};
    all.push_back(steps[below(x.dim() == 0 ? 5 : std::ssize(steps))]());
  }
  Tensor total = zeros({}, kFloat64);
  for (const Tensor& x : all) {
    total = total + sum(sin(x + view(arange(x.sym_numel()), x.sym_sizes())));
  }
  return total;
}

TEST(RandomPrograms, HaveTheSlopesOfFiniteDifferencesEagerlyTracedAndFunctionalized) {
  const UseBackends reference(backends("reference"));
  constexpr double kStep = 1e-6;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    manual_seed(seed);
    const Tensor at = randn({2, 3, 2}, kFloat64);
    const Tensor direction = randn({2, 3, 2}, kFloat64);
    const auto height = [&](double step) {
      return random_program(seed, add(at, direction, step)).item().to_double();
    };
    const double slope = (height(kStep) - height(-kStep)) / (2 * kStep);

    const auto gradient = [&](TensorList x) { return grad(random_program(seed, x[0]), x[0]); };
    const Tensor x = set_requires_grad(clone(at));
    const Tensor eager = gradient(x)[0];
    ASSERT_NEAR(sum(eager * direction).item().to_double(), slope, 1e-5 * (1 + std::abs(slope)));
    const ir::Graph graph =
        trace(gradient, x, {.kind = seed % 2 == 0 ? TraceKind::kFake : TraceKind::kSymbolic});
    ASSERT_TRUE(compare(ir::Interpreter(graph)(at)[0], eager).agrees);
    ASSERT_TRUE(compare(Functionalized(graph)(at)[0], eager).agrees);
  }
}

}  // namespace
}  // namespace opdock::test
