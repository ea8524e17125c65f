#include <cmath>

#include "elements.hpp"
#include "families.hpp"

namespace opdock::reference {
namespace {

using Numbers = std::vector<double>;

/// Divides row-major positions into `count` sets, in turns of `run` neighbours.
struct Sets {
  int64_t count;
  int64_t run;

  int64_t of(size_t position) const { return static_cast<int64_t>(position) / run % count; }

  Numbers sums(const Numbers& values) const {
    Numbers totals(count);
    for (size_t i = 0; i < values.size(); ++i) totals[of(i)] += values[i];
    return totals;
  }

  /// Over no elements, they are 0.
  Numbers means(const Numbers& values) const {
    Numbers totals = sums(values);
    if (values.empty()) return totals;
    const int64_t members = std::ssize(values) / count;
    for (double& total : totals) total /= static_cast<double>(members);
    return totals;
  }
};

/// Which elements share their statistics, and which share a weight and a bias.
struct Norm {
  Sets statistics;
  Sets parameters;
};

Norm by_channel(In input) {
  const Sets channels{input.size(1), extent(input, 2, input.dim())};
  return {channels, channels};
}

Norm by_row(In input, Ints normalized_shape) {
  const int64_t first = input.dim() - normalized_shape.size();
  const int64_t width = extent(input, first, input.dim());
  return {{extent(input, 0, first), width}, {width, 1}};
}

Numbers products(Numbers a, const Numbers& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] *= b[i];
  return a;
}

Numbers variances_of(Sets sets, Numbers values, const Numbers& means) {
  for (size_t i = 0; i < values.size(); ++i) values[i] -= means[sets.of(i)];
  return sets.means(products(values, values));
}

Numbers inverse_roots(Numbers variances, double eps) {
  for (double& x : variances) x = 1 / std::sqrt(x + eps);
  return variances;
}

Numbers standardized(Sets sets, Numbers values, const Numbers& means, const Numbers& rstds) {
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = (values[i] - means[sets.of(i)]) * rstds[sets.of(i)];
  }
  return values;
}

void normalize(Norm norm, const Numbers& input, const Numbers& means, const Numbers& rstds,
               In weight, In bias, Out out) {
  const Numbers weights = read_or(weight, norm.parameters.count, 1);
  const Numbers biases = read_or(bias, norm.parameters.count, 0);
  Numbers values = standardized(norm.statistics, input, means, rstds);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = (values[i] * weights[norm.parameters.of(i)]) + biases[norm.parameters.of(i)];
  }
  write(out, values);
}

struct Gradients {
  Out input, weight, bias;
};

/// `own_statistics` says that they came from the input, so that the gradient passes through them.
void differentiate(Norm norm, In grad_out, In input, const Numbers& means, const Numbers& rstds,
                   In weight, bool own_statistics, Gradients of) {
  const Numbers standard = standardized(norm.statistics, read(input), means, rstds);
  Numbers grads = read(grad_out);
  write(of.weight, norm.parameters.sums(products(grads, standard)));
  write(of.bias, norm.parameters.sums(grads));

  const Numbers weights = read_or(weight, norm.parameters.count, 1);
  for (size_t i = 0; i < grads.size(); ++i) grads[i] *= weights[norm.parameters.of(i)];
  const Numbers through_mean = norm.statistics.means(grads);
  const Numbers through_variance = norm.statistics.means(products(grads, standard));
  for (size_t i = 0; i < grads.size(); ++i) {
    const int64_t set = norm.statistics.of(i);
    if (own_statistics) grads[i] -= through_mean[set] + (standard[i] * through_variance[set]);
    grads[i] *= rstds[set];
  }
  write(of.input, grads);
}

void batch_norm(Call& /*call*/, In input, In weight, In bias, In running_mean, In running_var,
                double eps, Out out, Out /*save_mean*/, Out /*save_invstd*/) {
  normalize(by_channel(input), read(input), read(running_mean),
            inverse_roots(read(running_var), eps), weight, bias, out);
}

/// Returns the batch's means and biased variances.
std::pair<Numbers, Numbers> batch_norm_no_stats(Call& /*call*/, In input, In weight, In bias,
                                                double eps, Out out, Out save_mean,
                                                Out save_invstd) {
  const Norm norm = by_channel(input);
  const Numbers values = read(input);
  const Numbers means = norm.statistics.means(values);
  const Numbers variances = variances_of(norm.statistics, values, means);
  Numbers rstds = inverse_roots(variances, eps);
  for (double& rstd : rstds) rstd = std::isinf(rstd) || values.empty() ? 0 : rstd;
  normalize(norm, values, means, rstds, weight, bias, out);
  write(save_mean, means);
  write(save_invstd, rstds);
  return {means, variances};
}

void batch_norm_functional(Call& call, In input, In weight, In bias, In running_mean,
                           In running_var, bool training, double momentum, double eps, Out out,
                           Out save_mean, Out save_invstd, Out running_mean_out,
                           Out running_var_out) {
  Numbers new_means = read(running_mean);
  Numbers new_variances = read(running_var);
  if (training) {
    const auto [means, variances] =
        batch_norm_no_stats(call, input, weight, bias, eps, out, save_mean, save_invstd);
    const auto count = static_cast<double>(input.size(0) * extent(input, 2, input.dim()));
    for (size_t c = 0; count > 0 && c < means.size(); ++c) {
      const double unbiased = variances[c] * count / (count - 1);
      new_means[c] = ((1 - momentum) * new_means[c]) + (momentum * means[c]);
      new_variances[c] = ((1 - momentum) * new_variances[c]) + (momentum * unbiased);
    }
  } else {
    batch_norm(call, input, weight, bias, running_mean, running_var, eps, out, save_mean,
               save_invstd);
  }
  write(running_mean_out, new_means);
  write(running_var_out, new_variances);
}

void batch_norm_backward(Call& /*call*/, In grad_out, In input, In weight, In running_mean,
                         In running_var, In save_mean, In save_invstd, bool train, double eps,
                         Out grad_input, Out grad_weight, Out grad_bias) {
  differentiate(by_channel(input), grad_out, input, read(train ? save_mean : running_mean),
                train ? read(save_invstd) : inverse_roots(read(running_var), eps), weight, train,
                {grad_input, grad_weight, grad_bias});
}

void layer_norm(Call& /*call*/, In input, Ints normalized_shape, In weight, In bias, double eps,
                Out out, Out mean, Out rstd) {
  const Norm norm = by_row(input, normalized_shape);
  const Numbers values = read(input);
  const Numbers means = norm.statistics.means(values);
  const Numbers rstds = values.empty()
                            ? Numbers(means.size(), NAN)
                            : inverse_roots(variances_of(norm.statistics, values, means), eps);
  normalize(norm, values, means, rstds, weight, bias, out);
  write(mean, means);
  write(rstd, rstds);
}

void layer_norm_backward(Call& /*call*/, In grad_out, In input, Ints normalized_shape, In mean,
                         In rstd, In weight, Out grad_input, Out grad_weight, Out grad_bias) {
  differentiate(by_row(input, normalized_shape), grad_out, input, read(mean), read(rstd), weight,
                true, {grad_input, grad_weight, grad_bias});
}

}  // namespace

void add_norms(Plugin& plugin) {
  plugin.impl(aten::_native_batch_norm_legit_no_training, batch_norm)
      .impl(aten::_native_batch_norm_legit_no_stats, batch_norm_no_stats)
      .impl(aten::_native_batch_norm_legit_functional, batch_norm_functional)
      .impl(aten::native_batch_norm_backward, batch_norm_backward)
      .impl(aten::native_layer_norm, layer_norm)
      .impl(aten::native_layer_norm_backward, layer_norm_backward);
}

}  // namespace opdock::reference
