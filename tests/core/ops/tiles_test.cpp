// A decomposition whose temporaries would not fit a device must work in tiles.
#include <opdock/device.hpp>
#include <support/scratch_folder.hpp>
#include <support/tensors.hpp>

namespace opdock::test {
namespace {

/// Runs `function` on the reference, and on a device whose largest buffer holds the arguments and
/// the results, but not the columns of all windows or the scores of all queries.
void expect_same_in_tiles(const std::vector<Tensor>& inputs,
                          const std::function<std::vector<Tensor>(TensorList)>& function) {
  const std::vector<Tensor> expected = function(inputs);
  const ScratchFolder folder;
  const UseBackends small(Config::from_file(folder.write(
      "opdock.yaml", "{backends: [{name: sim, options: {max_buffer: 32768}}], fallback: error}")));
  std::vector<Tensor> uploaded;
  uploaded.reserve(inputs.size());
  for (const Tensor& input : inputs) uploaded.push_back(transfer(input, default_device()));
  const std::vector<Tensor> results = function(uploaded);
  ASSERT_EQ(results.size(), expected.size());
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_FALSE(results[i].is_on_host());
    EXPECT_TRUE(compare(transfer(results[i], kHost), expected[i]).agrees) << "result " << i;
  }
}

class Tiles : public testing::Test {
  const UseBackends reference_{backends("reference")};
};

TEST_F(Tiles, OfAConvolutionAndItsGradients) {
  for (const bool transposed : {false, true}) {
    expect_same_in_tiles(
        {randn({2, 6, 17, 19}), randn({6, 3, 5, 5}), randn({6})}, [&](TensorList in) {
          const Tensor out = convolution(in[0], in[1], in[2], 1, 2, 1, transposed, 0, 2);
          const auto [input, weight, bias] = convolution_backward(
              out, in[0], in[1], std::nullopt, 1, 2, 1, transposed, 0, 2, {1, 1, 1});
          return std::vector{out, input, weight, bias};
        });
  }
}

TEST_F(Tiles, OfAMaxPool) {
  expect_same_in_tiles({randn({2, 3, 21, 23})}, [](TensorList in) {
    const auto [values, indices] = max_pool2d_with_indices(in[0], 5, 1, 2);
    return std::vector{values, indices};
  });
}

TEST_F(Tiles, OfAttention) {
  const std::vector<Tensor> inputs{randn({2, 101, 4}), randn({2, 90, 4}), randn({2, 90, 3}),
                                   randn({101, 90}), randn({1, 90})};
  expect_same_in_tiles(
      {inputs[0], inputs[1], inputs[2], gt(inputs[3], 0), inputs[4]}, [](TensorList in) {
        const auto attend = [&](const Tensor& mask, bool causal) {
          return scaled_dot_product_attention(in[0], in[1], in[2], mask, 0, causal);
        };
        return std::vector{attend({}, true), attend(in[3], false), attend(in[4], false)};
      });
}

}  // namespace
}  // namespace opdock::test
