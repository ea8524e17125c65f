// Chooses between a matrix product, oneDNN and our direct loops.
#include "convolution.hpp"

#include <algorithm>

#include "kernels.hpp"
#include "primitive.hpp"
#include "stacks.hpp"

namespace opdock::onednn {
namespace {

/// Whether each output pixel is a matrix times the same input pixel.
bool is_pointwise(const Convolution& c) {
  for (const Axis& axis : c.axes) {
    if (axis.taps != 1 || axis.stride != 1 || axis.padding != 0 || axis.size != axis.out_size) {
      return false;
    }
  }

  return c.groups == 1;
}

void convolve_as_product(const Call& call, const Convolution& c) {
  const DType dtype = c.out.dtype();
  const int64_t batch = c.out.sizes()[0];
  const int64_t inputs = c.inputs_per_group;
  const int64_t outputs = c.outputs_per_group;
  const int64_t pixels = c.axes[0].size * c.axes[1].size * c.axes[2].size;
  const int64_t input_step = c.weight.strides()[c.transposed ? 0 : 1];
  const int64_t output_step = c.weight.strides()[c.transposed ? 1 : 0];
  const void* bias = c.bias ? c.bias.data() : nullptr;
  const int64_t bias_step = c.bias ? c.bias.strides()[0] : 0;
  // Row-major images put pixels in the lanes. If there are few, it pays to put channels there.
  const bool few_pixels =
      pixels == 1 || (pixels < 64 && std::min(inputs, outputs) >= 8 * std::max<int64_t>(pixels, 4));
  const Order order = few_pixels ? Order::kChannelsLast : order_of(c.out);
  on_arrays(call, c.input, c.out, dtype, order, [&](const void* from, void* to) {
    if (order == Order::kChannelsLast) {
      const int64_t rows = batch * pixels;
      Stacks stacks{
          {from, dtype, {{1, 0}, {rows, inputs}, {inputs, 1}}},
          {c.weight.data(), dtype, {{1, 0}, {inputs, input_step}, {outputs, output_step}}},
          {to, dtype, {{1, 0}, {rows, outputs}, {outputs, 1}}},
          {bias, dtype, {{1, 0}, {rows, 0}, {outputs, bias_step}}},
          c.weight};
      multiply_stacks(call, stacks);
    } else {
      Stacks stacks{
          {c.weight.data(), dtype, {{batch, 0}, {outputs, output_step}, {inputs, input_step}}},
          {from, dtype, {{batch, inputs * pixels}, {inputs, pixels}, {pixels, 1}}},
          {to, dtype, {{batch, outputs * pixels}, {outputs, pixels}, {pixels, 1}}},
          {bias, dtype, {{batch, 0}, {outputs, bias_step}, {pixels, 0}}},
          nullptr};
      multiply_stacks(call, stacks);
    }
  });
}

/// oneDNN's fastest convolutions are channels-last, so other tensors are copied on the way.
bool convolve_by_onednn(const Call& call, const Convolution& c, const View& given) {
  Key key(Key::kConvolution);
  const Sliding sliding(c, key);
  const auto describe = [&](const Descriptors& from, dnnl_primitive_desc_t* to) {
    const auto create = c.transposed ? dnnl_deconvolution_forward_primitive_desc_create
                                     : dnnl_convolution_forward_primitive_desc_create;
    return create(to, engine(), dnnl_forward_inference,
                  c.transposed ? dnnl_deconvolution_direct : dnnl_convolution_direct, from.source,
                  from.weights, from.bias, from.result, sliding.strides, sliding.gaps,
                  sliding.before, sliding.after, from.attributes);
  };
  const View input =
      as_input(call, given, operand_type(c.out.dtype(), c.inputs_per_group), Order::kChannelsLast);
  const View out = as_output(call, c.out, plugin::f32, Order::kChannelsLast);
  const View bias(array_of(call, c.bias, plugin::f32), plugin::f32, {{out.sizes[1], 1}});
  if (!run_primitive(
          call, key,
          {input, weights_of(c), c.bias ? &bias : nullptr, out, c.weight, Weights::kPacked},
          describe)) {
    return false;
  }
  copy(call, out, c.out);
  return true;
}

// The two estimates below are in nanoseconds on one thread. Their constants are fitted to timings
// of both ways over thirty shapes, with AVX-512 on an AMD Zen 5. Our loops win on small tensors,
// and on row-major ones with few channels to a group, where oneDNN pads its vectors and needs two
// copies.

constexpr double kOnednnCall = 7000;
constexpr double kPerCopiedElement = 0.16;

double copying_time(const Convolution& c, Order order) {
  const auto copied = [&](In image) { return lies_in(image, order) ? 0 : image.numel(); };
  return kPerCopiedElement * static_cast<double>(copied(c.input) + copied(c.out));
}

double direct_time(const Convolution& c) {
  const auto& [z, y, x] = c.axes;
  const bool depthwise = c.is_depthwise();
  const int64_t blocks =
      depthwise ? divide_up(c.groups, 4) : c.groups * divide_up(c.outputs_per_group, 4);
  const int64_t vectors =
      c.out.sizes()[0] * blocks * z.out_size * y.out_size * divide_up(x.out_size, 16);
  double per_tap = depthwise ? 1.8 : 0.8 + 0.7 * static_cast<double>(c.inputs_per_group);
  if (c.transposed) {
    for (const Axis& axis : c.axes) per_tap /= static_cast<double>(axis.stride);
  } else if (x.stride > 2) {
    per_tap *= 10;  // lanes are loaded one by one
  }
  return static_cast<double>(vectors) * (10 + per_tap * static_cast<double>(c.taps()));
}

double onednn_time(const Convolution& c) {
  const In sparser = c.transposed ? c.input : c.out;
  const int64_t pixels = sparser.numel() / sparser.sizes()[1];
  const double per_tap =
      c.is_depthwise() && !c.transposed
          ? 0.16 * static_cast<double>(divide_up(c.groups, 16))
          : 0.064 * static_cast<double>(c.groups * divide_up(c.outputs_per_group, 16) *
                                        (c.inputs_per_group + 2));
  const double packing = c.weight.is_constant() ? 0 : 0.3 * static_cast<double>(c.weight.numel());
  return kOnednnCall + packing +
         per_tap * static_cast<double>(c.taps()) * static_cast<double>(pixels);
}

bool suits_onednn(const Convolution& c, double direct) {
  if (direct < kOnednnCall || c.out.dtype() == plugin::f64 || c.inputs_per_group == 0 ||
      !c.fits_32_bits()) {
    return false;
  }
  return onednn_time(c) + copying_time(c, Order::kChannelsLast) <
         direct + copying_time(c, Order::kRowMajor);
}

void convolution(Call& call, In input, In weight, In bias, Ints stride, Ints padding, Ints dilation,
                 bool transposed, Ints /*output_padding*/, int64_t groups, Out out) {
  convolve(call, {input, weight, bias, stride, padding, dilation, transposed, groups, out},
           nullptr);
}

}  // namespace

Sliding::Sliding(const Convolution& c, Key& key) {
  key.add(c.transposed);
  const int64_t spatial = c.out.dim() - 2;
  for (int64_t d = 0; d < spatial; ++d) {
    const Axis& axis = c.axes[3 - spatial + d];
    strides[d] = axis.stride;
    gaps[d] = axis.dilation - 1;
    before[d] = axis.padding;
    // A transpose's output padding takes back some of the padding at the end, and so does leaving
    // out windows that fit.
    after[d] = c.transposed ? axis.position(axis.size - 1, axis.taps - 1) + 1 - axis.out_size
                            : std::min(axis.padding,
                                       axis.position(axis.out_size, axis.taps - 1) - axis.size);
    key.add(strides[d]).add(gaps[d]).add(before[d]);
  }
}

View weights_of(const Convolution& c) {
  View weights = c.weight;
  weights.sizes[0] /= c.groups;
  const int64_t group_step = weights.sizes[0] * weights.strides[0];
  if (c.transposed) weights.swap(0, 1);
  if (c.groups > 1) weights.insert(0, {c.groups, group_step});
  return weights;
}

void convolve(const Call& call, const Convolution& c, const View* same_input) {
  if (is_pointwise(c)) {
    convolve_as_product(call, c);
    return;
  }
  const double direct = direct_time(c);
  if (suits_onednn(c, direct) &&
      convolve_by_onednn(call, c, same_input != nullptr ? *same_input : View(c.input))) {
    return;
  }
  convolve_directly(call, c, static_cast<int64_t>(std::min(direct, 1e18)));
}

void add_convolution_kernel(plugin::Plugin& plugin) {
  plugin.impl(aten::convolution, Direct<convolution>());
}

}  // namespace opdock::onednn
