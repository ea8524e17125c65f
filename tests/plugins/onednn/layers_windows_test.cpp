// Convolution and pooling, by each of the ways that sizes and layouts choose between.
#include "layers_fixture.hpp"

namespace opdock::layers_test {
namespace {

struct Filter {
  int64_t inputs;
  int64_t outputs;
  int64_t taps;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
  int64_t groups = 1;
};

void check_convolution(const Filter& f, IntList extent, bool transposed, DType dtype = kFloat32) {
  SCOPED_TRACE(testing::Message() << f.inputs << " to " << f.outputs << " channels, " << f.taps
                                  << " taps, width " << extent.back() << " in " << extent.size()
                                  << "D, transposed " << transposed);
  Dims input_sizes{2, f.inputs};
  input_sizes.append(extent);
  Dims weight_sizes =
      transposed ? Dims{f.inputs, f.outputs / f.groups} : Dims{f.outputs, f.inputs / f.groups};
  weight_sizes.resize(input_sizes.size(), f.taps);
  // Each infinity must reach the windows that hold it, and no others.
  const Tensor input = randn(input_sizes, dtype);
  const Tensor second = view(select(input, 0, 1), {-1});
  copy_(slice(second, 0, second.numel() / 2, second.numel(), 257), full({}, INFINITY));
  const Tensor weight = randn(weight_sizes, dtype);
  const Tensor bias = randn({f.outputs}, dtype);
  const auto convolve = [&](const Tensor& x, const Tensor& w, const Tensor& b) {
    return convolution(x, w, b, f.stride, f.padding, f.dilation, transposed,
                       transposed ? f.stride - 1 : 0, f.groups);
  };
  EXPECT_AGREEMENT(convolve(input, weight, bias));
  EXPECT_AGREEMENT(convolve(spaced(input), frozen(weight), {}));
  if (extent.size() > 1) {
    EXPECT_AGREEMENT(convolve(channels_last(input), channels_last(weight), spaced(bias)));
  }
}

const Filter kFilters[] = {
    {3, 5, 3, 1, 1},       {4, 6, 3, 2, 1, 1, 2},    {2, 3, 2, 3, 0, 2},     {7, 9, 1},
    {6, 6, 3, 1, 1, 1, 6}, {5, 5, 3, 2, 2, 2, 5},    {3, 6, 2, 1, 0, 1, 3},  {17, 18, 1, 2},
    {18, 20, 3, 1, 1},     {34, 34, 3, 2, 1, 1, 34}, {16, 32, 2, 2, 1, 1, 2}};

TEST_F(Layers, ConvolutionsOfSequencesImagesAndVolumes) {
  for (const Filter& filter : kFilters) {
    for (const bool transposed : {false, true}) {
      check_convolution(filter, {5}, transposed);

      check_convolution(filter, {3, 4}, transposed);
      check_convolution(filter, {6, 35}, transposed);
      check_convolution(filter, {3, 4, 5}, transposed);
    }
  }
}

TEST_F(Layers, ConvolutionsOfOtherDtypes) {
  for (const DType dtype : {kFloat16, kBFloat16, kFloat64}) {
    for (const Filter& filter : kFilters) check_convolution(filter, {6, 19}, false, dtype);
    check_convolution({18, 20, 3, 2, 1}, {6, 19}, true, dtype);
  }
}

TEST_F(Layers, ConvolutionsThatAreLargeEnoughForOnednn) {
  const Filter filters[] = {{3, 32, 5, 2, 2},        {2, 64, 7, 2, 3},
                            {18, 48, 3, 1, 1},       {33, 47, 3, 1, 2, 2},
                            {32, 64, 3, 2, 1, 1, 2}, {96, 96, 5, 1, 2, 1, 96},
                            {3, 48, 5, 3, 2, 1, 3},  {32, 32, 1, 2}};
  for (const Filter& filter : filters) {
    for (const DType dtype : {kFloat32, kBFloat16}) {
      for (const bool transposed : {false, true}) {
        check_convolution(filter, {200}, transposed, dtype);
        check_convolution(filter, {9, 18}, transposed, dtype);
      }
    }
    check_convolution(filter, {3, 4, 5}, false, kFloat16);
  }
}

TEST_F(Layers, LargePointwiseConvolutions) {
  check_convolution({130, 140, 1}, {9, 11}, false);
  check_convolution({300, 310, 1}, {1, 1}, false);
  check_convolution({300, 310, 1}, {2, 3}, true);
}

TEST_F(Layers, WindowsThatAreMostlyPadding) {
  const Tensor image = randn({1, 2, 3, 5});
  const Tensor weight = randn({2, 2, 3, 3});
  constexpr int64_t kFar = 2'000'000'000;
  EXPECT_AGREEMENT(conv2d(image, weight, {}, 1, kFar, kFar));
  EXPECT_AGREEMENT(conv2d(image, weight, {}, kFar, kFar));
  EXPECT_AGREEMENT(max_pool2d(image, 3, kFar, 1));
  const Tensor wide = randn({2, 20, 9, 40});
  const Tensor filters = randn({20, 20, 2, 2});
  EXPECT_AGREEMENT(conv2d(wide, filters, {}, 1, 5));
}

/// Few distinct values, so that there are ties, among them NaN and runs of -inf.
Tensor awkward_image(IntList sizes) {
  const Tensor chance = rand(sizes);
  const Tensor numbers = to(to(sub(mul(rand(sizes), 4), 5), kInt64), kFloat32);
  return where(lt(chance, 0.05), full({}, NAN),
               where(lt(chance, 0.5), full({}, -INFINITY), numbers));
}

TEST_F(Layers, MaxPoolingKeepsNanAndTheFirstOfEquals) {
  for (const Dims& sizes : {Dims{1, 3, 5, 6}, Dims{2, 5, 9, 70}, Dims{2, 83, 20, 21}}) {
    const Tensor image = awkward_image(sizes);
    for (const Tensor& x : {image, channels_last(image), select(spaced(image), 0, 0),
                            to(image, kFloat64), to(channels_last(image), kFloat16)}) {
      for (const int64_t stride : {1, 2, 3}) {
        EXPECT_AGREEMENT(max_pool2d(x, 3, stride, 1));
        EXPECT_AGREEMENT(std::get<0>(max_pool2d_with_indices(x, 2, stride, 0, 2, true)));
        EXPECT_AGREEMENT(std::get<1>(max_pool2d_with_indices(x, {2, 3}, stride, 1, 1, true)));
      }
    }
  }
}

TEST_F(Layers, AdaptiveAveragePooling) {
  for (const Dims& sizes : {Dims{1, 3, 5, 6}, Dims{2, 5, 9, 70}, Dims{2, 83, 20, 21}}) {
    const Tensor image = randn(sizes);
    for (const Tensor& x : {image, channels_last(image), select(spaced(image), 0, 0),
                            to(image, kFloat64), to(channels_last(image), kBFloat16)}) {
      for (const Dims& size : {Dims{1, 1}, Dims{3, 2}, Dims{7, 20}}) {
        EXPECT_AGREEMENT(_adaptive_avg_pool2d(x, size));
      }
    }
  }
}

}  // namespace
}  // namespace opdock::layers_test
