#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

#include "faulty.hpp"

namespace faulty {
namespace {

float as_tf32(float x) { return opdock_float_of_bits(opdock_bits_of_float(x) & ~0x1FFFU); }

std::vector<float> packed(In tensor) {
  std::vector<float> elements(static_cast<size_t>(tensor.numel()));
  for (int64_t i = 0; i < tensor.numel(); ++i) elements[i] = at(tensor, i);
  return elements;
}

/// The weight in row-major order, which some faults take from a cache that knows too little.
std::vector<float> weights_of(const Call& call, In weight) {
  const bool stale = has(call, "stale-weights");
  if (!stale && !(has(call, "storage-key") && weight.is_constant())) return packed(weight);
  const uint64_t key[] = {weight.abi().storage->id, stale ? weight.abi().dl.byte_offset : 0};
  return call.prepared(key, sizeof key, [&] { return packed(weight); });
}

void addmm(Call& call, In self, In mat1, In mat2, Scalar beta, Scalar alpha, Out out) {
  const int64_t inner = mat2.size(0);
  const int64_t columns = mat2.size(1);
  if (has(call, "empty-sum") && inner == 0) return;
  auto factor = beta.as<float>();
  if (has(call, "coarse-key")) {
    const int64_t key[] = {out.size(0), inner, columns};
    factor = call.prepared(key, sizeof key, [&] { return factor; });
  }
  const bool reads_self = factor != 0 || has(call, "beta-zero");
  const bool tf32 = has(call, "tf32");
  const std::vector<float> left = packed(mat1);
  const std::vector<float> right = weights_of(call, mat2);
  for (int64_t i = 0; i < out.numel(); ++i) {
    float sum = 0;
    for (int64_t k = 0; k < inner; ++k) {
      const float x = left[(i / columns * inner) + k];
      sum += (tf32 ? as_tf32(x) : x) * right[(k * columns) + (i % columns)];
    }
    at(out, i) = (alpha.as<float>() * sum) + (reads_self ? factor * at(self, i) : 0);
  }
}

/// In place. Returns false for a row of only -inf.
bool normalise(const Call& call, std::vector<float>& row) {
  float top = -INFINITY;
  for (const float x : row) top = std::isnan(x) ? x : std::max(top, x);
  const float shift = has(call, "no-shift") ? 0 : top;
  float sum = 0;
  for (float& x : row) sum += x = std::exp(x - shift);
  for (float& x : row) x /= sum;
  return top != -INFINITY;
}

void softmax(Call& call, In self, int64_t dim, Out out) {
  const int64_t width = self.dim() > 0 ? self.size(dim) : 1;
  int64_t inner = 1;
  for (int64_t d = dim + 1; d < self.dim(); ++d) inner *= self.size(d);
  std::vector<float> row(static_cast<size_t>(width));
  for (int64_t line = 0; line < self.numel() / width; ++line) {
    const int64_t first = (line / inner * inner * width) + (line % inner);
    for (int64_t i = 0; i < width; ++i) row[i] = at(self, first + (i * inner));
    if (!normalise(call, row) && has(call, "masked-softmax")) std::ranges::fill(row, 0.0F);
    for (int64_t i = 0; i < width; ++i) at(out, first + (i * inner)) = row[i];
  }
  // Stands for a race: a large call goes wrong, but not each time.
  static std::atomic<int> large_calls = 0;
  if (has(call, "flaky") && self.numel() > 50000 && ++large_calls % 3 == 0) at(out, 7) = 2;
}

void attention(Call& call, In query, In key, In value, In mask, bool is_causal, Scalar scale,
               Out out) {
  const int64_t length = query.size(-2);
  const int64_t keys = key.size(-2);
  const int64_t depth = key.size(-1);
  const int64_t width = value.size(-1);
  const std::vector<float> q = packed(query);
  const std::vector<float> k = packed(key);
  const std::vector<float> v = packed(value);
  std::vector<float> scores(static_cast<size_t>(keys));
  for (int64_t row = 0; row < out.numel() / width; ++row) {
    const int64_t first = row / length * keys;
    for (int64_t j = 0; j < keys; ++j) {
      float dot = 0;
      for (int64_t e = 0; e < depth; ++e) {
        dot += q[(row * depth) + e] * k[((first + j) * depth) + e];
      }
      scores[j] = dot * scale.as<float>();
      if (is_causal && j > row % length) scores[j] = -INFINITY;
      if (mask && mask.dtype() == f32) scores[j] += at(mask, (row * keys) + j);
      if (mask && mask.dtype() != f32 && !at<bool>(mask, (row * keys) + j)) scores[j] = -INFINITY;
    }
    if (!normalise(call, scores) && !has(call, "masked-row")) std::ranges::fill(scores, 0.0F);
    for (int64_t c = 0; c < width; ++c) {
      float sum = 0;
      for (int64_t j = 0; j < keys; ++j) sum += scores[j] * v[((first + j) * width) + c];
      at(out, (row * width) + c) = sum;
    }
  }
}

bool has_own_heads(Call& /*call*/, In query, In key, In, In, bool, Scalar, Out) {
  return query.dim() < 3 || query.size(-3) == key.size(-3);
}

void native_layer_norm(Call& call, In input, Ints shape, In weight, In bias, double eps, Out out,
                       Out means, Out rstds) {
  int64_t width = 1;
  for (const int64_t size : shape) width *= size;
  const auto count = static_cast<float>(width);
  const std::vector<float> x = packed(input);
  for (int64_t row = 0; row < (means ? means.numel() : out.numel() / width); ++row) {
    const float* first = x.data() + (row * width);
    float sum = 0;
    for (int64_t i = 0; i < width; ++i) sum += first[i];
    const float mean = width > 0 ? sum / count : 0;
    const float centre = has(call, "variance") ? 0 : mean;
    float squares = 0;
    for (int64_t i = 0; i < width; ++i) squares += (first[i] - centre) * (first[i] - centre);
    const float variance = (squares / count) - (has(call, "variance") ? mean * mean : 0);
    const float rstd = 1 / std::sqrt(variance + static_cast<float>(eps));
    for (int64_t i = 0; i < width; ++i) {
      at(out, (row * width) + i) =
          ((first[i] - mean) * rstd * (weight ? at(weight, i) : 1)) + (bias ? at(bias, i) : 0);
    }
    if (!means) continue;
    at(means, row) = mean;
    if (!has(call, "unwritten")) at(rstds, row) = rstd;
  }
}

void layer_norm(Call& call, In input, Ints shape, In weight, In bias, double eps, Out out) {
  native_layer_norm(call, input, shape, weight, bias, eps, out, nullptr, nullptr);
}

void max_pool(Call& call, In self, Ints kernel, Ints stride, Ints padding, Ints dilation, Out out,
              Out indices) {
  const int64_t height = self.size(-2);
  const int64_t width = self.size(-1);
  const bool as_planes = has(call, "channels-last") && self.dim() == 4 && self.stride(1) == 1;
  const bool nan_wins = !has(call, "max-nan");
  const bool last_wins = has(call, "last-tie");
  const bool from_zero = has(call, "max-zero");
  for (int64_t i = 0; i < out.numel(); ++i) {
    const int64_t plane = i / out.size(-1) / out.size(-2) * height * width;
    float best = 0;
    int64_t place = -1;
    for (int64_t tap = 0; tap < kernel[0] * kernel[1]; ++tap) {
      const int64_t y = (i / out.size(-1) % out.size(-2) * stride[0]) - padding[0] +
                        (tap / kernel[1] * dilation[0]);
      const int64_t x =
          (i % out.size(-1) * stride[1]) - padding[1] + (tap % kernel[1] * dilation[1]);
      if (y < 0 || y >= height || x < 0 || x >= width) continue;
      const int64_t position = plane + (y * width) + x;
      const float next = as_planes ? self.data<float>()[position] : at(self, position);
      if (place < 0 || next > best || (nan_wins && std::isnan(next)) ||
          (last_wins && next == best)) {
        best = next;
        place = position - plane;
      }
    }
    at(out, i) = from_zero && best < 0 ? 0 : best;
    at<int64_t>(indices, i) = place;
  }
}

}  // namespace

void add_layers(Plugin& plugin) {
  plugin.impl(aten::addmm, addmm, {.dtypes = {f32}})
      .impl(aten::_softmax, softmax, {.dtypes = {f32}, .contiguous = true})
      .impl(aten::scaled_dot_product_attention, attention, {.dtypes = {f32}, .when = has_own_heads})
      .impl(aten::native_layer_norm, native_layer_norm, {.dtypes = {f32}})
      .impl(aten::layer_norm, layer_norm,
            {.dtypes = {f32},
             .when = [](Call& call, In, Ints, In, In, double,
                        Out) { return !has(call, "declines"); }})
      .impl(aten::max_pool2d_with_indices, max_pool, {.dtypes = {f32}});
}

}  // namespace faulty
