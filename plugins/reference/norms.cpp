#include <cmath>
#include <span>

#include "elements.hpp"
#include "families.hpp"

namespace opdock::reference {
namespace {

void batch_norm(Call& /*call*/, In input, In weight, In bias, In running_mean, In running_var,
                double eps, Out out, Out /*save_mean*/, Out /*save_invstd*/) {
  const int64_t channels = input.size(1);
  const int64_t plane = extent(input, 2, input.dim());
  const std::vector<double> weights = read_or(weight, channels, 1);
  const std::vector<double> biases = read_or(bias, channels, 0);
  const std::vector<double> means = read(running_mean);
  const std::vector<double> variances = read(running_var);
  std::vector<double> values = read(input);
  for (int64_t i = 0; i < input.numel(); ++i) {
    const int64_t c = i / plane % channels;
    values[i] = ((values[i] - means[c]) / std::sqrt(variances[c] + eps) * weights[c]) + biases[c];
  }
  write(out, values);
}

void layer_norm(Call& /*call*/, In input, Ints normalized_shape, In weight, In bias, double eps,
                Out out, Out mean, Out rstd) {
  const int64_t first = input.dim() - normalized_shape.size();
  const int64_t rows = extent(input, 0, first);
  const int64_t width = extent(input, first, input.dim());
  const std::vector<double> weights = read_or(weight, width, 1);
  const std::vector<double> biases = read_or(bias, width, 0);
  std::vector<double> values = read(input);
  std::vector<double> means(rows);
  std::vector<double> rstds(rows);
  for (int64_t r = 0; r < rows; ++r) {
    const std::span<double> row = std::span(values).subspan(r * width, width);
    double total = 0;
    for (const double x : row) total += x;
    means[r] = width == 0 ? 0 : total / static_cast<double>(width);
    double squares = 0;
    for (const double x : row) squares += (x - means[r]) * (x - means[r]);
    rstds[r] = 1 / std::sqrt((squares / static_cast<double>(width)) + eps);
    for (int64_t i = 0; i < width; ++i) {
      row[i] = ((row[i] - means[r]) * rstds[r] * weights[i]) + biases[i];
    }
  }
  write(out, values);
  write(mean, means);
  write(rstd, rstds);
}

}  // namespace

void add_norms(Plugin& plugin) {
  plugin.impl(aten::_native_batch_norm_legit_no_training, batch_norm)
      .impl(aten::native_layer_norm, layer_norm);
}

}  // namespace opdock::reference
