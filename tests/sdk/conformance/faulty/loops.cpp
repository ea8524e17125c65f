#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "faulty.hpp"

namespace faulty {
namespace {

int64_t offset_of_last(In tensor) { return &at(tensor, tensor.numel() - 1) - tensor.data<float>(); }

/// Where an element lies, as the faults in addressing would have it.
int64_t offset_of(const Call& call, In tensor, int64_t position) {
  const int64_t first = has(call, "rank-limit") ? std::max<int64_t>(tensor.dim() - 4, 0) : 0;
  int64_t offset = 0;
  int64_t dense = 1;
  for (int64_t d = tensor.dim() - 1; d >= first; dense *= tensor.size(d--)) {
    const bool taken_as_dense = tensor.stride(d) == 0 && has(call, "stride-zero");
    offset += position / dense % tensor.size(d) * (taken_as_dense ? dense : tensor.stride(d));
  }
  // It strays no further than the guard band.
  if (has(call, "stride-zero")) return std::min(offset, offset_of_last(tensor) + 64);
  return has(call, "32-bit-offset") ? static_cast<uint32_t>(offset) : offset;
}

void relu(Call& call, In self, Out out) {
  if (has(call, "refuses")) fail(OPDOCK_UNSUPPORTED, "not today");
  const auto* from = self.data<float>();
  if (has(call, "offset")) from = static_cast<const float*>(self.abi().dl.data);
  if (has(call, "alignment")) from -= reinterpret_cast<uintptr_t>(from) % 16 / 4;
  int64_t count = out.numel();
  if (has(call, "tail") && count > 8) count -= count % 8;
  if (has(call, "16-bit-size")) count = static_cast<uint16_t>(count);
  if (has(call, "rank-0") && out.dim() == 0) count = 0;

  const bool flat_in = has(call, "input-strides") && offset_of_last(self) >= count - 1;
  const bool flat_out = has(call, "output-strides");
  if (has(call, "write-first") && out.is_contiguous()) std::fill_n(out.data<float>(), count, 0.0F);
  for (int64_t i = 0; i < count; ++i) {
    const float x = from[flat_in ? i : offset_of(call, self, i)];
    const bool kept = has(call, "nan-lost") ? x > 0 : !(x < 0);
    (flat_out ? out.data<float>()[i] : at(out, i)) = kept ? x : 0;
  }
  // The last vector is stored whole, which stays inside even a block of the pool.
  if (has(call, "overrun") && out.is_contiguous() && out.abi().dl.byte_offset == 0) {
    std::fill_n(out.data<float>() + count, -count & 3, 0.0F);
  }
  if (has(call, "scratch")) at(self, 0) = at(out, 0);
}

void threshold_backward(Call& call, In grad_output, In self, Scalar threshold, Out out) {
  if (has(call, "backward-refuses")) fail(OPDOCK_UNSUPPORTED, "no training");
  const auto least = threshold.as<float>();
  map<float>(out, grad_output, self, [&](float grad, float x) {
    return (has(call, "open-at-zero") ? x < least : x <= least) ? 0 : grad;
  });
}

void tanh(Call& call, In self, Out out) {
  map<float>(out, self, [&](float x) {
    if (has(call, "overflow") && std::abs(x) > 9) return std::sinh(x) / std::cosh(x);
    return has(call, "lost-digits") ? (2 / (1 + std::exp(-2 * x))) - 1 : std::tanh(x);
  });
}

void gelu(Call& call, In self, int64_t approximate, Out out) {
  const bool by_tanh = approximate == 1 && !has(call, "attribute");
  map<float>(out, self, [&](float x) {
    const float inner = 0.7978845608F * (x + (0.044715F * x * x * x));
    return x / 2 * (1 + (by_tanh ? std::tanh(inner) : std::erf(x * 0.7071067812F)));
  });
}

void mul(Call& call, In self, In other, Out out) {
  for (int64_t i = 0; i < out.numel(); ++i) {
    if (out.dtype() == i64) {
      const auto x = at<uint64_t>(self, i);
      const auto rounded = static_cast<uint64_t>(static_cast<double>(x >> 1U)) << 1U;
      const bool loses = has(call, "through-float") && x >> 53U != 0 && ~x >> 53U != 0;
      at<uint64_t>(out, i) = (loses ? rounded : x) * at<uint64_t>(other, i);
      continue;
    }
    const auto read = [&](In input) {
      if (input.dtype() == f16) return static_cast<float>(at<Float16>(input, i));
      return has(call, "narrowed") ? static_cast<float>(Float16(at(input, i))) : at(input, i);
    };
    at<Float16>(out, i) = Float16(read(self) * read(other));
  }
}

void copy(Call& call, In src, Out out) {
  for (int64_t i = 0; i < out.numel(); ++i) {
    float x = src.dtype() == f32 ? at(src, i) : static_cast<float>(at<BFloat16>(src, i));
    if (has(call, "broken-copy")) x = 0;
    if (out.dtype() == f32) {
      at(out, i) = x;
    } else if (has(call, "ties-up") && std::isfinite(x)) {
      at<uint16_t>(out, i) = static_cast<uint16_t>((opdock_bits_of_float(x) + 0x8000U) >> 16U);
    } else {
      at<BFloat16>(out, i) = BFloat16(x);
    }
  }
}

void embedding(Call& call, In weight, In indices, Out out) {
  const int64_t rows = weight.size(0);
  const int64_t width = weight.size(1);
  for (int64_t i = 0; i < indices.numel(); ++i) {
    int64_t row = at<int64_t>(indices, i);
    if (has(call, "index-unchecked") && rows > 0) row = std::clamp<int64_t>(row, 0, rows - 1);
    if (has(call, "index-wraps") && row < 0) row += rows;
    if (has(call, "index-narrowed")) row = static_cast<int32_t>(row);
    if (row < 0 || row >= rows) {
      fail(has(call, "index-code") ? OPDOCK_INTERNAL : OPDOCK_OUT_OF_RANGE, "a bad index");
    }
    for (int64_t j = 0; j < width; ++j) at(out, (i * width) + j) = at(weight, (row * width) + j);
  }
}

void sum(Call& call, In self, Ints /*dim*/, bool /*keepdim*/, Out out) {
  float total = 0;
  for (int64_t i = 0; i < self.numel(); ++i) {
    total += at<BFloat16>(self, i);
    if (has(call, "accumulator")) total = BFloat16(total);
  }
  at<BFloat16>(out, 0) = BFloat16(total);
}

void fmod(Call& call, In self, In other, Out out) {
  const bool follows_divisor = has(call, "remainder-sign");
  map<float>(out, self, other, [&](float x, float y) {
    const float rest = std::fmod(x, y);
    return follows_divisor && rest * y < 0 ? rest + y : rest;
  });
}

void div_trunc(Call& call, In self, In other, Out out) {
  const bool floors = has(call, "floor-division");
  map<int16_t>(out, self, other, [&](int x, int y) {
    if (y == 0) return int16_t{0};
    return static_cast<int16_t>((x / y) - (floors && x % y != 0 && (x < 0) != (y < 0) ? 1 : 0));
  });
}

void scatter_add(Call& call, In self, int64_t dim, In index, In src, Out out) {
  for (int64_t i = 0; i < out.numel(); ++i) at(out, i) = at(self, i);
  for (int64_t i = 0; i < index.numel(); ++i) {
    const int64_t place = at<int64_t>(index, i);
    if (place < 0 || place >= (out.dim() > 0 ? out.size(dim) : 1)) {
      fail(OPDOCK_OUT_OF_RANGE, "a bad index");
    }
    const float* from = src.data<float>();
    const float* old = self.data<float>();
    float* to = out.data<float>();
    for (int64_t d = index.dim() - 1, rest = i; d >= 0; rest /= index.size(d--)) {
      const int64_t position = rest % index.size(d);
      from += position * src.stride(d);
      if (out.dim() == 0) continue;
      old += (d == dim ? place : position) * self.stride(d);
      to += (d == dim ? place : position) * out.stride(d);
    }
    *to = (has(call, "lost-updates") ? *old : *to) + *from;
  }
}

}  // namespace

void add_loops(Plugin& plugin) {
  plugin.impl(aten::relu, relu, {.dtypes = {f32}})
      .impl(aten::threshold_backward, threshold_backward, {.dtypes = {f32}})
      .impl(aten::tanh, tanh, {.dtypes = {f32}})
      .impl(aten::gelu, gelu, {.dtypes = {f32}})
      .impl(aten::mul_Tensor, mul, {.dtypes = {i64, f16}, .wide_numbers = true})
      .impl(aten::fmod_Tensor, fmod, {.dtypes = {f32}})
      .impl(core::div_trunc, div_trunc, {.dtypes = {i16}})
      .impl(aten::scatter_add, scatter_add, {.dtypes = {f32}})
      .impl(aten::copy, copy, {.dtypes = {f32, bf16}})
      .impl(aten::embedding, embedding, {.dtypes = {f32}})
      .impl(aten::sum_dim_IntList, sum,
            {.dtypes = {bf16},
             .when = [](Call&, In, Ints, bool, Out out) { return out.numel() == 1; }});
}

}  // namespace faulty
