// Convolution and pooling.
#pragma once

#include <opdock/shape/gradients.hpp>
#include <opdock/shape/layout.hpp>

#include <array>

namespace opdock::shape {

/// Repeats a single number for each of `count` dimensions.
template <class Int>
void per_dimension(const char* name, BasicDims<Int>& list, size_t count, int64_t least) {
  if (list.size() == 1) list.resize(count, Int(list[0]));
  bool valid = list.size() == count;
  for (const Int& item : list) valid = valid && item >= least && item <= INT32_MAX;
  if (valid) return;
  fail("{} is {}; give one number or {}, from {} to {}", name, describe_list(list.list()), count,
       least, INT32_MAX);
}

template <class Int>
Int window_span(const Int& kernel, const Int& dilation) {
  return checked_add(checked_mul(dilation, kernel - 1), 1);
}

template <class Int>
Int window_count(const Int& size, const Int& span, const Int& stride, const Int& padding,
                 bool ceil_mode) {
  const Int room = size + (2 * padding) - span + (ceil_mode ? stride - 1 : Int(0));
  if (room < 0) {
    fail("a window that spans {} does not fit a size of {} with padding {}", span, size, padding);
  }
  const Int count = (room / stride) + 1;
  // Rounding up adds no window that starts past the input.
  return ceil_mode && (count - 1) * stride >= size + padding ? count - 1 : count;
}

template <class T>
Spec<T> unbiased_convolution(const T& input, const T& weight, DimsOf<T>& stride, DimsOf<T>& padding,
                             DimsOf<T>& dilation, bool transposed, DimsOf<T>& output_padding,
                             const IntOf<T>& groups) {
  using Int = IntOf<T>;
  require_rank("weight", weight, 3, 5);
  require_rank("input", input, weight.dim(), weight.dim());
  require_same_dtype("input", input, "weight", weight);
  const size_t spatial = weight.sizes().size() - 2;
  per_dimension("stride", stride, spatial, 1);
  per_dimension("padding", padding, spatial, 0);
  per_dimension("dilation", dilation, spatial, 1);
  per_dimension("output_padding", output_padding, spatial, 0);
  if (groups <= 0 || weight.size(0) < groups || weight.size(0) % groups != 0) {
    fail("groups is {} and weight is {}; groups must divide its first size", groups,
         describe_shape(weight.sizes()));
  }
  const Int grouped = weight.size(1) * groups;
  const Int channels = transposed ? grouped : weight.size(0);
  if (const Int wanted = transposed ? weight.size(0) : grouped; input.size(1) != wanted) {
    fail("input is {} and weight is {} in {} groups; input must have {} channels",
         describe_shape(input.sizes()), describe_shape(weight.sizes()), groups, wanted);
  }

  Spec<T> spec({input.size(0), channels}, input.dtype());
  for (size_t d = 0; d < spatial; ++d) {
    const Int& size = input.sizes()[d + 2];
    if (size == 0 || weight.sizes()[d + 2] == 0) {
      fail("input is {} and weight is {}; no spatial size may be 0", describe_shape(input.sizes()),
           describe_shape(weight.sizes()));
    }
    const Int span = window_span(weight.sizes()[d + 2], dilation[d]);
    if (!transposed) {
      spec.sizes.push_back(window_count(size, span, stride[d], padding[d], false));
      continue;
    }
    if (output_padding[d] >= stride[d] && output_padding[d] >= dilation[d]) {
      fail("output_padding is {}; it must be less than the stride or the dilation",
           output_padding[d]);
    }
    const Int full = checked_add(checked_mul(size - 1, stride[d]), span);
    spec.sizes.push_back(checked_add(full, output_padding[d] - (2 * padding[d])));
    if (spec.sizes.back() < 1) fail("padding {} leaves nothing of a size of {}", padding[d], full);
  }
  if (is_channels_last_like(input) || is_channels_last_like(weight)) set_channels_last(spec);
  return spec;
}

template <class T>
Spec<T> convolution(const T& input, const T& weight, const T& bias, DimsOf<T>& stride,
                    DimsOf<T>& padding, DimsOf<T>& dilation, bool transposed,
                    DimsOf<T>& output_padding, const IntOf<T>& groups) {
  Spec<T> spec = unbiased_convolution<T>(input, weight, stride, padding, dilation, transposed,
                                         output_padding, groups);
  require_same_dtype("input", input, "bias", bias);
  if (bias.defined() && (bias.dim() != 1 || bias.size(0) != spec.sizes[1])) {
    fail("bias is {}; it must be a vector of {}", describe_shape(bias.sizes()), spec.sizes[1]);
  }
  return spec;
}

template <class T>
std::array<Spec<T>, 3> convolution_backward(const T& grad_output, const T& input, const T& weight,
                                            const DimsOf<T>& /*bias_sizes*/, DimsOf<T>& stride,
                                            DimsOf<T>& padding, DimsOf<T>& dilation,
                                            bool transposed, DimsOf<T>& output_padding,
                                            const IntOf<T>& groups, const Dims& output_mask) {
  const Spec<T> result = unbiased_convolution<T>(input, weight, stride, padding, dilation,
                                                 transposed, output_padding, groups);
  require_like_result("grad_output", grad_output, result);
  std::array<Spec<T>, 3> specs{Spec<T>(input.sizes(), result.dtype),
                               Spec<T>(weight.sizes(), result.dtype),
                               Spec<T>(ListOf<T>(result.sizes[1]), result.dtype)};
  if (!result.strides.empty()) {
    set_channels_last(specs[0]);
    set_channels_last(specs[1]);
  }
  return masked(specs, output_mask);
}

/// An image, or a batch of them, with a new height and width.
template <class T>
Spec<T> resized_image(const T& self, const IntOf<T>& height, const IntOf<T>& width) {
  if (self.size(-1) == 0 || self.size(-2) == 0) {
    fail("self is {}; its height and width must not be 0", describe_shape(self.sizes()));
  }
  Spec<T> spec(self.sizes().first(self.sizes().size() - 2), self.dtype());
  spec.sizes.append({height, width});
  if (is_channels_last_like(self)) set_channels_last(spec);
  return spec;
}

template <class T>
Spec<T> max_pool2d(const T& self, Dims& kernel_size, Dims& stride, Dims& padding, Dims& dilation,
                   bool ceil_mode) {
  require_rank("self", self, 3, 4);
  if (stride.empty()) stride = kernel_size;
  per_dimension("kernel_size", kernel_size, 2, 1);
  per_dimension("stride", stride, 2, 1);
  per_dimension("padding", padding, 2, 0);
  per_dimension("dilation", dilation, 2, 1);
  const auto count = [&](size_t d) {
    if (padding[d] > kernel_size[d] / 2) {
      fail("padding is {}; it must be at most half of the kernel size, {}", padding[d],
           kernel_size[d]);
    }
    return window_count<IntOf<T>>(self.sizes().last(2)[d], window_span(kernel_size[d], dilation[d]),
                                  stride[d], padding[d], ceil_mode);
  };
  return resized_image(self, count(0), count(1));
}

template <class T>
std::array<Spec<T>, 2> max_pool2d_with_indices(const T& self, Dims& kernel_size, Dims& stride,
                                               Dims& padding, Dims& dilation, bool ceil_mode) {
  const Spec<T> values = max_pool2d<T>(self, kernel_size, stride, padding, dilation, ceil_mode);
  std::array<Spec<T>, 2> specs{values, values};
  specs[1].dtype = kInt64;
  return specs;
}

template <class T>
Spec<T> max_pool2d_with_indices_backward(const T& grad_output, const T& self, Dims& kernel_size,
                                         Dims& stride, Dims& padding, Dims& dilation,
                                         bool ceil_mode, const T& indices) {
  const auto results =
      max_pool2d_with_indices<T>(self, kernel_size, stride, padding, dilation, ceil_mode);
  require_like_result("grad_output", grad_output, results[0]);
  require_like_result("indices", indices, results[1]);
  return resized_image(self, self.size(-2), self.size(-1));
}

template <class T>
Spec<T> adaptive_pool2d(const T& self, DimsOf<T>& output_size) {
  require_rank("self", self, 3, 4);
  per_dimension("output_size", output_size, 2, 0);
  return resized_image(self, output_size[0], output_size[1]);
}

template <class T>
Spec<T> adaptive_pool2d_backward(const T& grad_output, const T& self) {
  require_rank("self", self, 3, 4);
  require_rank("grad_output", grad_output, self.dim(), self.dim());
  require_like_result("grad_output", grad_output,
                      resized_image(self, grad_output.size(-2), grad_output.size(-1)));
  return resized_image(self, self.size(-2), self.size(-1));
}

}  // namespace opdock::shape
