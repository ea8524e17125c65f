// Each kernel uses one part of the C++ layer, and reports what it saw through its output. None
// computes what its operator should, but for relu, mul and mm.
#include <opdock/plugin.hpp>

#include <atomic>
#include <stdexcept>

using namespace opdock::plugin;

namespace {

struct Counts {
  std::atomic<int> made = 0;
  std::atomic<int> alive = 0;
};

class Plan {
 public:
  explicit Plan(Counts& counts) : counts_(counts) {
    ++counts_.made;
    ++counts_.alive;
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() { --counts_.alive; }

 private:
  Counts& counts_;
};

void report(Call& call, Out out) {
  out.data<float>()[0] = static_cast<float>(call.state<Counts>().made);
  out.data<float>()[1] = static_cast<float>(call.state<Counts>().alive);
}

void plan_by_value(Call& call, In self, Out out) {
  call.prepared(self.data(), sizeof(float), [&] { return Plan(call.state<Counts>()); });
  report(call, out);
}

void plan_by_storage(Call& call, In self, Out out) {
  call.prepared("", 1, [&] { return Plan(call.state<Counts>()); }, self.abi().storage);
  report(call, out);
}

/// Adds 1 to each element, through scratch memory and on several threads.
void increment(Call& call, In self, Out out) {
  auto* staged = call.scratch<float>(self.numel());
  const auto stage = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (self.data<float>()[i] < 0) fail(OPDOCK_OUT_OF_RANGE, "element %d is negative", int(i));
      staged[i] = self.data<float>()[i] + 1;
    }
  };
  call.parallel_for(self.numel(), 10, stage, 3);
  for (int64_t i = 0; i < self.numel(); ++i) out.data<float>()[i] = staged[i];
}

void misbehave(Call& call, In self, Out /*out*/) {
  if (self.numel() == 1) throw std::logic_error("a standard exception");
  if (self.numel() == 2) throw 0;
  call.scratch<double>(INT64_MAX / 4);
}

void number_size(Call& /*call*/, In /*self*/, In other, Out out) {
  out.data<Float16>()[0] = Float16(static_cast<float>(element_size(other.dtype())));
}

void mm(Call& /*call*/, In a, In b, Out out) {
  const int64_t inner = a.size(1);
  const int64_t columns = b.size(1);
  for (int64_t i = 0; i < out.numel(); ++i) {
    float sum = 0;
    for (int64_t k = 0; k < inner; ++k) {
      sum += a.data<float>()[(i / columns * inner) + k] *
             b.data<float>()[(k * columns) + (i % columns)];
    }
    out.data<float>()[i] = sum;
  }
}

void copy(Call& /*call*/, In src, Out out) {
  for (int64_t i = 0; i < out.numel(); ++i) out.data<float>()[i] = src.data<float>()[i];
}

}  // namespace

OPDOCK_PLUGIN(services, plugin, "Tests the C++ layer") {
  plugin.make_state<Counts>();
  const auto gain = static_cast<float>(plugin.int_option("gain", 1, 1, 9));
  plugin.impl(aten::exp, plan_by_value).impl(aten::log, plan_by_storage);
  plugin.impl(aten::sqrt, increment).impl(aten::cos, misbehave);
  plugin.impl(aten::mm, mm, {.dtypes = {f32}, .contiguous = true});
  plugin.impl(aten::copy, copy, {.dtypes = {f32}, .contiguous = true});
  plugin.impl(aten::relu,
              [gain](Call&, In self, Out out) {
                map<float>(out, self, [gain](float x) { return x < 0 ? 0 : gain * x; });
              },
              {.dtypes = {f32}, .when = [](Call&, In self, Out) { return self.dim() < 3; }});
  plugin.impl(aten::div_Tensor, number_size, {.dtypes = {f16}, .wide_numbers = true});
  plugin.impl(aten::mul_Tensor, [](Call&, const OpdockValue* args, size_t count) {
    map<float>(args[count - 1].as.tensor, args[0].as.tensor, args[1].as.tensor,
               [](float x, float y) { return x * y; });
  });
  plugin.impl(aten::layer_norm,
              [](Call&, In input, Ints, In, In, double eps, Out out) {
                map<float>(out, input, [eps](float) { return static_cast<float>(eps); });
              },
              {.dtypes = {f32}});
}
