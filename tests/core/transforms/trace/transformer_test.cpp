// One symbolic trace of a transformer layer serves other batch sizes and lengths.
#include "fixture.hpp"

namespace opdock::test {
namespace {

constexpr int64_t kHeads = 2;
constexpr int64_t kHeadWidth = 4;
constexpr int64_t kWidth = kHeads * kHeadWidth;
constexpr int64_t kLongest = 12;

enum class Attention : uint8_t { kSpelledOut, kFusedWithMask, kFusedCausal };

class Layer {
 public:
  explicit Layer(Attention attention) : attention_(attention) {}

  Tensor forward(const Tensor& tokens) const {
    Tensor x = tokens + slice(positions_, 0, 0, tokens.sym_size(1));
    x = x + linear(attend(linear(layer_norm(x, {kWidth}, gain_, shift_), packed_)), merge_, shift_);
    return x + linear(gelu(linear(layer_norm(x, {kWidth}), up_)), down_);
  }

  /// The loss, and its gradients for the tokens and every weight.
  std::vector<Tensor> step(const Tensor& tokens) const {
    const Tensor y = forward(tokens);
    const Tensor loss = mean(y * y);
    std::vector<Tensor> results =
        grad(loss, {tokens, positions_, gain_, shift_, packed_, merge_, up_, down_});
    results.push_back(loss);
    return results;
  }

 private:
  static Tensor weight(IntList sizes) { return set_requires_grad(randn(sizes) * 0.3); }

  Tensor attend(const Tensor& packed) const {
    const SymInt batch = packed.sym_size(0);
    const SymInt length = packed.sym_size(1);
    const Tensor heads =
        permute(view(packed, {batch, length, 3, kHeads, kHeadWidth}), {2, 0, 3, 1, 4});
    const Tensor mixed = mix(select(heads, 0, 0), select(heads, 0, 1), select(heads, 0, 2));
    return reshape(transpose(mixed, 1, 2), {batch, length, kWidth});
  }

  Tensor mix(const Tensor& query, const Tensor& key, const Tensor& value) const {
    if (attention_ == Attention::kFusedCausal) {
      return scaled_dot_product_attention(query, key, value, {}, 0, true);
    }
    const Tensor places = arange(query.sym_size(2));
    const Tensor seen = le(places, unsqueeze(places, 1));
    if (attention_ == Attention::kFusedWithMask)
      return scaled_dot_product_attention(query, key, value, seen);
    const Tensor scores = matmul(query, transpose(key, -2, -1)) * 0.5;
    return matmul(softmax(masked_fill(scores, logical_not(seen), -INFINITY), -1), value);
  }

  Attention attention_;
  Tensor positions_ = weight({kLongest, kWidth});
  Tensor gain_ = weight({kWidth});
  Tensor shift_ = weight({kWidth});
  Tensor packed_ = weight({3 * kWidth, kWidth});
  Tensor merge_ = weight({kWidth, kWidth});
  Tensor up_ = weight({2 * kWidth, kWidth});
  Tensor down_ = weight({kWidth, 2 * kWidth});
};

class Transformer : public Trace, public testing::WithParamInterface<Attention> {
 protected:
  static Tensor tokens(int64_t batch, int64_t length, int64_t width = kWidth) {
    return set_requires_grad(randn({batch, length, width}));
  }

  static void expect_general(const TracedFunction& function) {
    const ir::Graph graph =
        trace(function, tokens(2, 5), {.kind = TraceKind::kSymbolic, .names = {"tokens"}});
    for (const ir::Graph& each : {graph, retrace(graph, DecompositionTable::from_schemas({"*"}))}) {
      const ir::Interpreter replay(each);
      for (const auto& [batch, length] :
           {std::pair(2, 5), {3, 7}, {1, 4}, {4, 1}, {1, 1}, {5, kLongest}}) {
        SCOPED_TRACE(testing::Message() << batch << " x " << length);
        const Tensor x = tokens(batch, length);
        expect_close(replay(x), function(x));
      }
      EXPECT_ERROR(replay(tokens(2, kLongest + 1)), "s1 is 13 (s1 is size 1 of input \"tokens\")");
      EXPECT_ERROR(replay(tokens(2, 5, kWidth + 1)), "requires s2 == 8, but s2 is 9");
      EXPECT_ERROR(replay(tokens(0, 5)), "s0 is 0");
    }
  }

  const Layer layer_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Trace, Transformer,
                         testing::Values(Attention::kSpelledOut, Attention::kFusedWithMask,
                                         Attention::kFusedCausal));

TEST_P(Transformer, Forward) {
  expect_general([&](TensorList x) { return std::vector{layer_.forward(x[0])}; });
}

TEST_P(Transformer, ForwardAndBackward) {
  expect_general([&](TensorList x) { return layer_.step(x[0]); });
}

}  // namespace
}  // namespace opdock::test
