// Where Opdock departs from PyTorch on purpose. A test fails if no recorded case shows an entry.
#pragma once

namespace opdock::test {

/// All but the reason are regular expressions.
struct Difference {
  const char* operators;     ///< whole names, without "aten::"
  const char* disagreement;  ///< part of what the replay reports
  const char* arguments;     ///< part of the arguments' JSON
  const char* reason;
};

/// The arguments hold a tensor with no elements.
inline constexpr const char* kEmpty = R"("sizes":\[(\d+,)*0[,\]])";

// clang-format off
inline constexpr Difference kDifferences[] = {
    // Opdock refuses, and says why.
    {".*out", "a refusal.*their sizes must match", "", "An out= tensor is never resized."},
    {"(masked_)?fill_.*|as_strided_scatter", "a refusal.*share memory", "", "No operator writes to an expanded tensor."},
    {".*", "a refusal.*the limit is 16", "", "The ABI has 16 dimensions."},
    {"scaled_dot.*", "a refusal.*model.eval", "", "Attention has no dropout."},
    {"index.*", "a refusal.*a mask as an index", "", "No size depends on data."},
    {"view.dtype", "a refusal.*one width", "", "A bitcast keeps the sizes and strides."},
    {"where.*", "a refusal.*condition is uint8", "", "PyTorch has deprecated uint8 conditions."},
    {"conv.*|.*pool2d.*", "a refusal.*not defined for (bool|u?int)", "", "Windows are for floats."},
    {"threshold_backward", "a refusal.*not defined for u?int", "", "Gradients are floats."},
    {"contiguous", "a refusal.*no memory format to preserve", "", "PyTorch refuses it too, unless there is nothing to do."},
    {".*batch_norm.*", "a refusal.*(must be a vector of|convert one)", "", "PyTorch checks only the length of most parameters."},
    {"linear.*", "a refusal.*(weight is a vector|bias is)", "", "The weight is a matrix, and the bias a vector or a number."},
    {"scaled_dot.*", R"(a refusal.*(must have \d+ dimensions|batch and head sizes))", "", "The query has every batch dimension, and all share one rank."},
    {"scaled_dot.*", "a refusal.*attn_mask is float32", "", "The mask is bool or has the query's dtype."},
    {"convolution.*", "a refusal.*leaves nothing", "", "PyTorch refuses it too, in some of its kernels."},
    {".*", "a refusal.*(not defined for|convert one|must be int64|must end in|must not be 0)", kEmpty, "An empty call is checked like any other."},
    {"randn", "a refusal.*not defined for", R"(^\[\[(\d+,)*0[,\]])", "An empty call is checked like any other."},

    // PyTorch refuses, and Opdock gives the result that the operator's page describes.
    {".*", "refuses: overlap", "", "An output that overlaps an input goes through a temporary."},
    {".*out", "refuses: dtype of out", "", "Every out= tensor takes a result of its category or a lower one."},
    {"r?sub.*", "refuses: bool operand", "", "A bool beside a number promotes, as it does in a sum."},
    {"fmod.*", "refuses: zero divisor", "", "No kernel looks for a divisor of 0, which gives 0."},
    {"clamp.*", "refuses: overflow", "", "A bound that no element can pass is no bound."},
    {".*fill.*|full.*", "refuses: overflow", "float16", "Any number fills a half type, as infinity if need be."},
    {"fill.*", "refuses: overflow", R"(uint8[^}]*\},-0.5)", "A number fits an integer dtype if it rounds to a value of it."},
    {".*_norm.*", "refuses: mixed parameters", "", "Each parameter of a half input may be half or float32."},
    {"gelu_backward", "refuses", "none", "The arguments broadcast, as they do in PyTorch's other kernels."},
    {"_softmax.*", "refuses: half_to_float", "", "PyTorch has it on GPUs only."},
    {".*adaptive_avg_pool2d.*", "refuses: one output size", "", "One number serves both dimensions, as in other lists."},
    {"embedding.*|index.*|scatter_add.*|.*batch_norm.*|max_pool2d.*", "refuses", kEmpty, "An empty result reads nothing, so no index or channel is missed."},

    // PyTorch's result is not what its own documentation, or its other kernels, give.
    {"_softmax.out", "another value", R"("strides":[^{]*$)", "PyTorch ignores the strides of out."},
    {"gelu.*", "is inf, not \"nan\"", "", "gelu(inf) is inf. PyTorch says so in float64 only."},
    {"erf", "another value.*not 0", "bfloat16", "PyTorch's bfloat16 erf loses a small argument."},
    {"atan2|pow.*", "another gradient", R"("u?int\d+")", "PyTorch's formula overflows in an integer operand's dtype."},
    {"scatter_reduce.*", "another gradient.*is 0, not \"nan\"", "nan", "No operand equals a result that is NaN, so none gets its gradient."},
    {"hardswish", "another gradient.*is -?nan", "nan", "The gradient at NaN is NaN."},
    {"gelu_backward", "another gradient of self.*not \"nan\"", "inf", "The second derivative at infinity is its limit, 0."},
    {"layer_norm", "another gradient", "40000", "PyTorch's gradient loses digits to a large mean."},
    {"native_batch_norm_backward", "another value", R"("sizes":\[\d+\],"strides")", "PyTorch ignores the strides of the weight."},
    {"hardsigmoid(_backward)?", "another (value|gradient)", "float64", "PyTorch rounds 1/6 to float32."},
    {"scaled_dot.*", "is -?nan, not 0", "nan", "PyTorch's fused kernel takes a row of NaN for a masked one."},
    {"scaled_dot.*", "not \"nan\"", "true,-", "PyTorch's fused kernel scales the causal mask, so a negative scale gives NaN."},
    {"clamp.*", "another value", R"(uint8[^}]*\},-\d)", "PyTorch wraps a negative bound into uint8."},
    {"(add|sub|mul_).*", "another value.*not \"(-?inf|nan)\"", "\"float16\"", "A number keeps float32's range beside a half type, as in PyTorch's own mul."},
    {"conv1d", "other sizes", kEmpty, "With no input channels, the output still has the weight's."},
    {"max_pool2d_with_indices", "is (-1|0), not 2", R"(\[1,1,1\]\},\[2\],\[1\],\[1\],\[2\]\])", "The index of a window with no elements is unspecified."},

    // The values agree, and the layout does not.
    {"copy", "other strides|another offset", "", "The result is dense. PyTorch copies the whole storage, gaps and all."},
    {"index.Tensor", "other strides", "strides", "The result is contiguous."},
    {"g[te].Tensor", "other strides", "strides", "Where the inputs' layouts differ, the second decides."},
    {"conv(olution|1d)", "other strides", R"("sizes":\[\d+(,\d+){1,2}\],"strides")", "A batch of sequences is never channels-last."},
    {"convolution_backward", "other strides", R"("sizes":\[\d+(,\d+){4}\],"strides")", "The gradients of channels-last volumes are channels-last, in every dtype."},
    {"dropout", "a copy where", kEmpty, "Training makes a new tensor, however small."},
};
// clang-format on

}  // namespace opdock::test
