// Holds every operator's first and second derivatives against finite differences, in float64.
#include <opdock/derivative.hpp>
#include <opdock/opdock.hpp>

#include <cfloat>
#include <cmath>
#include <regex>
#include <set>

#include "elements.hpp"
#include "samples.hpp"

namespace opdock::test {
namespace {

using conformance::contiguous_copy;
using conformance::doubles;
using Function = std::function<std::vector<Tensor>(TensorList)>;

/// Their results are cut off from their inputs on purpose, or are never initialised.
bool is_constant(const Operator& op) {
  return matches(op, "aten::(detach_?|view.dtype|empty_like)");
}

/// These attributes of an embedding change the gradient and not the result.
bool bends_its_gradient(const Call& call) {
  return call.op == &ops::aten::embedding &&
         (call.args[2].ref().integer() != -1 || call.args[3].ref().flag());
}

/// A remainder jumps wherever the quotient is whole, which a step must not reach.
bool is_near_a_jump(const Call& call) {
  if (!matches(*call.op, "aten::fmod_?.Tensor")) return false;
  const Tensor divisor = to(call.args[1].tensor(), kFloat64);
  const Tensor quotient = div(to(call.args[0].tensor(), kFloat64), divisor);
  const Tensor quotients = contiguous_copy(quotient);
  const Tensor divisors = contiguous_copy(expand(divisor, quotient.sizes()));
  for (size_t i = 0; i < doubles(quotients).size(); ++i) {
    const double q = doubles(quotients)[i];
    if (std::abs((q - std::round(q)) * doubles(divisors)[i]) < 1e-5 * (1 + std::abs(q)))
      return true;
  }
  return false;
}

/// A float64 tensor with the same sizes, strides and offset. `change` gets each place in the
/// storage, and the number there.
Tensor rebuilt(const Tensor& tensor, const std::function<double(int64_t, double)>& change) {
  const auto count =
      static_cast<int64_t>(tensor.abi().storage->bytes) / element_size(tensor.dtype());
  const Tensor storage = conformance::converted(make_view(tensor, count, 0), kFloat64);
  int64_t place = 0;
  for (double& number : doubles(storage)) number = change(place++, number);
  return make_view(storage, tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

/// A leaf at `input + step * direction`. The rest of its storage stays as it is.
Tensor moved(const Tensor& input, const Tensor& direction, double step) {
  std::set<int64_t> own;
  for (const int64_t offset : conformance::element_offsets(input)) own.insert(offset);
  return set_requires_grad(rebuilt(input, [&](int64_t place, double number) {
    const int64_t offset = place - input.storage_offset();
    return own.contains(offset) ? number + (step * direction.data<double>()[offset]) : number;
  }));
}

double dot(const Tensor& a, const Tensor& b, bool of_magnitudes = false) {
  const Tensor left = contiguous_copy(a);
  const Tensor right = contiguous_copy(b);
  double total = 0;
  for (int64_t i = 0; i < a.numel(); ++i) {
    const double term = left.data<double>()[i] * right.data<double>()[i];
    total += of_magnitudes ? std::abs(term) : term;
  }
  return total;
}

Tensor random_like(const Tensor& tensor, Random& random) {
  Tensor result = allocate_tensor(tensor.sizes(), kFloat64);
  for (double& number : doubles(result)) number = random.unit();
  return result;
}

/// The gradients of the outputs' weighted sum, with zeros for an input that has no part in it.
std::vector<Tensor> gradients_of(TensorList outputs, TensorList weights, TensorList inputs) {
  std::vector<Tensor> roots;
  GradOptions options{.create_graph = true, .allow_unused = true};
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!requires_grad(outputs[i])) continue;
    roots.push_back(outputs[i]);
    options.grad_outputs.push_back(weights[i]);
  }
  std::vector<Tensor> gradients(inputs.size());
  if (!roots.empty()) gradients = grad(roots, inputs, options);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!gradients[i].defined()) gradients[i] = zeros(inputs[i].sizes(), kFloat64);
  }
  return gradients;
}

/// Compares slopes along one random direction for each input, which a wrong gradient passes only by
/// chance. False if the function is not finite there.
bool check_slopes(const Function& function, TensorList at, Random& random) {
  constexpr double kStep = 1e-6;
  std::vector<Tensor> leaves;
  for (const Tensor& input : at) {
    leaves.push_back(set_requires_grad(rebuilt(input, [](int64_t, double x) { return x; })));
  }
  const std::vector<Tensor> outputs = function(leaves);
  std::vector<Tensor> weights;
  weights.reserve(outputs.size());
  for (const Tensor& output : outputs) weights.push_back(random_like(output, random));
  const std::vector<Tensor> gradients = gradients_of(outputs, weights, leaves);

  for (size_t i = 0; i < at.size(); ++i) {
    const Tensor direction = rebuilt(at[i], [&](int64_t, double) { return random.unit(); });
    const auto height = [&](double step) {
      std::vector<Tensor> inputs = leaves;
      inputs[i] = moved(at[i], direction, step);
      double total = 0;
      const Tensor* weight = weights.data();
      for (const Tensor& output : function(inputs)) total += dot(output, *weight++);
      return total;
    };
    const auto secant = [&](double step) { return (height(step) - height(-step)) / (2 * step); };
    // This cancels the error of second order, which is large beside a pole.
    const double slope = (4 * secant(kStep) - secant(2 * kStep)) / 3;
    if (!std::isfinite(slope)) return false;
    EXPECT_EQ(describe(gradients[i]), describe(at[i]));
    const double rounding = 4 * DBL_EPSILON * std::abs(height(0)) / kStep;
    EXPECT_NEAR(dot(gradients[i], direction), slope,
                (1e-5 * (1 + dot(gradients[i], direction, true))) + rounding)
        << "for input " << i;
  }
  return true;
}

class Gradients : public EachFamily {
 protected:
  /// `call` has only float64 among its floating tensors and dtypes.
  void check(const Call& call) {
    const std::vector<size_t> positions = differentiable_positions(call);
    const Function function = [&](TensorList inputs) {
      Call own = call;
      for (size_t i = 0; i < positions.size(); ++i) {
        const bool written = call.op->schema().arguments[positions[i]].alias == Alias::kWritten;
        own.args[positions[i]] = written ? clone(inputs[i]) : inputs[i];
      }
      manual_seed(0);
      std::vector<Tensor> results = own.run();
      results.resize(std::min<size_t>(results.size(), 1));
      return results;
    };
    std::vector<Tensor> inputs;
    inputs.reserve(positions.size() + 1);
    for (const size_t position : positions) inputs.push_back(call.args[position].tensor());
    if (!describe_outcome(call, [&](const Call&) { return function(inputs); })
             .starts_with("float64") ||
        positions.empty() || required_order(*call.op) == 0 || is_constant(*call.op)) {
      return;
    }
    due_.insert(call.op->name());
    if (is_near_a_jump(call) || !check_slopes(function, inputs, random_)) return;
    checked_.insert(call.op->name());
    // Its formulas read its other results, and outside training nothing ties those to the inputs.
    const bool first_only =
        call.op == &ops::aten::_native_batch_norm_legit_functional && !call.args[5].ref().flag();
    if (required_order(*call.op) < 2 || first_only) return;

    SCOPED_TRACE("in the second derivative");
    inputs.push_back(random_like(function(inputs)[0], random_));
    const Function backward = [&](TensorList all) {
      const TensorList own = all.first(positions.size());
      return gradients_of(function(own), all.back(), own);
    };
    check_slopes(backward, inputs, random_);
  }

  void TearDown() override { EXPECT_EQ(checked_, due_) << "no call of these was finite"; }

  Random random_{0};

 private:
  std::set<std::string_view> due_;
  std::set<std::string_view> checked_;
};

TEST_P(Gradients, AgreeWithFiniteDifferencesOnTheSchemasCases) {
  const std::regex probes("small|small-mixed|least|zero-.|one-.|expanded.*|channels-last|gradient");
  for_each_drawn(
      [&](const Case& of) {
        return of.dtype == kFloat64 && std::regex_match(of.probe.name, probes);
      },
      [&](const Case& /*of*/, const Call& call) {
        check(call.with_tensors([](const Tensor& tensor) {
          if (!is_floating(tensor.dtype())) return tensor;
          // The least finite number, as a mask, would absorb the steps.
          return rebuilt(tensor, [](int64_t, double x) { return x < -1e30 ? -HUGE_VAL : x; });
        }));
      });
}

TEST_P(Gradients, AgreeWithFiniteDifferencesOnViewsCompositesAndInPlaceCalls) {
  for_each_recorded([&](const Call& recorded) {
    if (recorded.op->schema().arguments.back().name == "out" || bends_its_gradient(recorded))
      return;
    for (const int negative : {-2, 2}) {
      Call call = recorded.with_tensors([&](const Tensor& tensor) {
        if (!is_floating(tensor.dtype()) || tensor.is_wrapped_number()) return tensor;
        // The recorded numbers sit on corners and ties, so at most their signs stay.
        return rebuilt(tensor, [&](int64_t, double x) {
          return (x < 0 ? negative : 2) + (1.75 * random_.unit());
        });
      });
      for (Value& arg : call.args) {
        const bool floats = arg.ref().type() == Type::kDType && is_floating(arg.ref().dtype());
        if (floats) arg = Value(ValueRef(kFloat64));
      }
      check(call);
    }
  });
}

TEST_P(Gradients, ExistForEveryOperatorThatTakesFloats) {
  for (const Operator* op : operators()) {
    const Schema& schema = op->schema();
    const bool takes_floats =
        std::ranges::count(schema.arguments, Type::kTensor, &Argument::type) > 0 &&
        (schema.dtypes.empty() || schema.dtypes.contains(kFloat32));
    if (!takes_floats || schema.variant_of != nullptr || required_order(*op) == 0) continue;
    EXPECT_TRUE(find_derivative(*op) != nullptr || op->has_decomposition())
        << op->name() << " needs a `derivative` or a `decompose`";
  }
}

INSTANTIATE_FOR_EACH_FAMILY(Gradients);

}  // namespace
}  // namespace opdock::test
