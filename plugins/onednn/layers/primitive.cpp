#include "primitive.hpp"

#include <omp.h>
#include <oneapi/dnnl/dnnl_debug.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "threads.hpp"

namespace opdock::onednn {
namespace {

using Attributes = Handle<dnnl_primitive_attr, dnnl_primitive_attr_destroy>;
using Layout = Handle<dnnl_memory_desc, dnnl_memory_desc_destroy>;
using Memory = Handle<dnnl_memory, dnnl_memory_destroy>;
using PrimitiveDescriptor = Handle<dnnl_primitive_desc, dnnl_primitive_desc_destroy>;
using Stream = Handle<dnnl_stream, dnnl_stream_destroy>;

constexpr size_t kAlignment = 64;

/// oneDNN takes its thread count from the calling thread's OpenMP setting, both when it makes a
/// primitive and when it runs one.
class ThreadSetting {
 public:
  explicit ThreadSetting(int threads) : outer_(omp_get_max_threads()), changed_(threads != outer_) {
    if (changed_) omp_set_num_threads(threads);
  }
  ThreadSetting(const ThreadSetting&) = delete;
  ThreadSetting& operator=(const ThreadSetting&) = delete;
  ~ThreadSetting() {
    if (changed_) omp_set_num_threads(outer_);
  }

 private:
  int outer_;
  bool changed_;
};

dnnl_data_type_t data_type(DType dtype) { return dtype == plugin::bf16 ? dnnl_bf16 : dnnl_f32; }

Layout layout_of(const View& view) {
  return make<Layout>(dnnl_memory_desc_create_with_strides, view.rank, view.sizes,
                      data_type(view.dtype), view.strides);
}

/// Primitives are shared between threads, so each call brings its own scratchpad. The math mode is
/// set because ONEDNN_DEFAULT_FPMATH_MODE could lower it.
Attributes strict_attributes() {
  auto attributes = make<Attributes>(dnnl_primitive_attr_create);
  check(dnnl_primitive_attr_set_scratchpad_mode(attributes.get(), dnnl_scratchpad_mode_user));
  check(dnnl_primitive_attr_set_fpmath_mode(attributes.get(), dnnl_fpmath_mode_strict));
  return attributes;
}

class Primitive {
 public:
  struct Argument {
    int role;
    const void* data;  ///< null if it is absent
  };

  Primitive() = default;
  explicit Primitive(PrimitiveDescriptor descriptor)
      : descriptor_(std::move(descriptor)),
        primitive_(make<Owner>(dnnl_primitive_create, descriptor_.get())),
        scratch_bytes_(dnnl_memory_desc_get_size(layout(DNNL_ARG_SCRATCHPAD))) {}

  explicit operator bool() const { return primitive_ != nullptr; }

  const_dnnl_memory_desc_t layout(int role) const {
    return dnnl_primitive_desc_query_md(descriptor_.get(), dnnl_query_exec_arg_md, role);
  }

  void run(const Call& call, std::initializer_list<Argument> arguments) const {
    Memory memories[kMostArguments];
    dnnl_exec_arg_t bound[kMostArguments];
    int count = 0;
    const auto bind = [&](int role, const void* data) {
      memories[count] =
          make<Memory>(dnnl_memory_create, layout(role), engine(), const_cast<void*>(data));
      bound[count] = {role, memories[count].get()};
      ++count;
    };
    for (const Argument argument : arguments) {
      if (argument.data != nullptr) bind(argument.role, argument.data);
    }
    if (scratch_bytes_ > 0) bind(DNNL_ARG_SCRATCHPAD, call.scratch<char>(scratch_bytes_));
    const auto stream = make<Stream>(dnnl_stream_create, engine(), dnnl_stream_default_flags);
    check(dnnl_primitive_execute(primitive_.get(), stream.get(), count, bound));
    check(dnnl_stream_wait(stream.get()));
  }

 private:
  using Owner = Handle<dnnl_primitive, dnnl_primitive_destroy>;
  static constexpr int kMostArguments = 5;

  PrimitiveDescriptor descriptor_;
  Owner primitive_;
  size_t scratch_bytes_ = 0;
};

struct Plan {
  Primitive compute;          ///< false if oneDNN has no tuned code
  Primitive pack;             ///< or unpack; false if the weights are read in place
  std::string packed_layout;  ///< as bytes, so that plans which agree share their packed weights
};

/// oneDNN's reference code is far slower than our loops.
bool is_tuned(const_dnnl_primitive_desc_t descriptor) {
  const char* name = nullptr;
  check(dnnl_primitive_desc_query(descriptor, dnnl_query_impl_info_str, 0, &name));
  return std::strstr(name, "ref") == nullptr;
}

Order plain_order(const View& weights) {
  return weights.is_dense(Order::kChannelsLast) ? Order::kChannelsLast : Order::kRowMajor;
}

Plan make_plan(const Operands& operands, Describe describe, const void* context) {
  const View& weights = operands.weights;
  const DType type = operands.source.dtype;
  const Layout source = layout_of(operands.source);
  const Layout wanted = operands.use == Weights::kInPlace
                            ? layout_of(weights)
                            : make<Layout>(dnnl_memory_desc_create_with_tag, weights.rank,
                                           weights.sizes, data_type(type), dnnl_format_tag_any);
  const Layout bias = operands.bias != nullptr ? layout_of(*operands.bias) : nullptr;
  const Layout result = layout_of(operands.result);
  dnnl_primitive_desc_t described = nullptr;
  const dnnl_status_t status = describe(
      context, {source.get(), wanted.get(), bias.get(), result.get(), strict_attributes().get()},
      &described);
  // The core has checked the arguments, so those that oneDNN calls invalid are past its limits.
  if (status == dnnl_unimplemented || status == dnnl_invalid_arguments) return {};
  check(status);
  PrimitiveDescriptor descriptor(described);
  if (!is_tuned(described)) return {};

  Plan plan;
  plan.compute = Primitive(std::move(descriptor));
  if (operands.use == Weights::kInPlace) return plan;
  const bool fills = operands.use == Weights::kFilled;
  const_dnnl_memory_desc_t packed =
      plan.compute.layout(fills ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS);
  const Layout plain = layout_of(weights.dense(type, plain_order(weights)));
  plan.pack = Primitive(make<PrimitiveDescriptor>(
      dnnl_reorder_primitive_desc_create, fills ? packed : plain.get(), engine(),
      fills ? plain.get() : packed, engine(), strict_attributes().get()));
  size_t bytes = 0;
  check(dnnl_memory_desc_get_blob(nullptr, &bytes, packed));
  plan.packed_layout.resize(bytes);
  check(dnnl_memory_desc_get_blob(reinterpret_cast<uint8_t*>(plan.packed_layout.data()), &bytes,
                                  packed));
  return plan;
}

const void* packed_weights(const Call& call, const Plan& plan, const Operands& operands) {
  const View& weights = operands.weights;
  const size_t bytes = dnnl_memory_desc_get_size(plan.compute.layout(DNNL_ARG_WEIGHTS));
  const auto pack_into = [&](void* packed) {
    const View plain = as_input(call, weights, operands.source.dtype, plain_order(weights));
    plan.pack.run(call, {{DNNL_ARG_FROM, plain.data}, {DNNL_ARG_TO, packed}});
    return packed;
  };
  if (!operands.weights_owner.is_constant()) return pack_into(call.scratch<char>(bytes));

  const OpdockTensor& owner = operands.weights_owner.abi();
  Key place(Key::kPackedWeights);
  place.add(owner.storage->id).add(weights.as<char>() - static_cast<char*>(owner.dl.data));
  place.add(weights);
  std::string key = plan.packed_layout;
  key.insert(0, static_cast<const char*>(place.data()), place.bytes());
  const auto pack = [&] {
    const auto release = [](void* packed) {
      operator delete(packed, std::align_val_t{kAlignment});
    };
    std::unique_ptr<void, decltype(release)> packed(operator new(bytes,
                                                                 std::align_val_t{kAlignment}));
    pack_into(packed.get());
    return packed;
  };
  return call.prepared(key.data(), key.size(), pack, owner.storage).get();
}

void fill_weights(const Call& call, const Plan& plan, const Operands& operands) {
  void* packed =
      call.scratch<char>(dnnl_memory_desc_get_size(plan.compute.layout(DNNL_ARG_DIFF_WEIGHTS)));
  plan.compute.run(call, {{DNNL_ARG_SRC, operands.source.data},
                          {DNNL_ARG_DIFF_DST, operands.result.data},
                          {DNNL_ARG_DIFF_WEIGHTS, packed}});
  const View& weights = operands.weights;
  const View plain = as_output(call, weights, operands.source.dtype, plain_order(weights));
  plan.pack.run(call, {{DNNL_ARG_FROM, packed}, {DNNL_ARG_TO, plain.data}});
  copy(call, plain, weights);
}

}  // namespace

void check(dnnl_status_t status) {
  if (status == dnnl_success) return;
  if (status == dnnl_out_of_memory) throw std::bad_alloc();
  plugin::fail(OPDOCK_INTERNAL, "oneDNN failed with the status %s", dnnl_status2str(status));
}

dnnl_engine_t engine() {
  // It never ends, since cached primitives may outlive static objects.
  static dnnl_engine* const cpu =
      make<Handle<dnnl_engine, dnnl_engine_destroy>>(dnnl_engine_create, dnnl_cpu, 0).release();
  return cpu;
}

DType operand_type(DType dtype, int64_t depth) {
  // The instructions take pairs. oneDNN may fill the last with a neighbour times zero, which is NaN
  // if that is infinite.
  if (dtype != plugin::bf16 || depth % 2 != 0) return plugin::f32;
  const unsigned needed = dnnl_cpu_isa_avx512_core_bf16;
  return (dnnl_get_effective_cpu_isa() & needed) == needed ? plugin::bf16 : plugin::f32;
}

Key& Key::add(Ints numbers) {
  for (const int64_t number : numbers) add(number);
  return *this;
}

Key& Key::add(const View& view) {
  return add(view.dtype).add(view.rank).add({view.sizes, view.rank}).add({view.strides, view.rank});
}

bool run_primitive(const Call& call, Key& key, const Operands& operands, Describe describe,
                   const void* context) {
  const int threads = thread_count(call);
  const ThreadSetting setting(threads);
  key.add(threads).add(static_cast<int64_t>(operands.use));
  key.add(operands.source).add(operands.weights).add(operands.result);
  if (operands.bias != nullptr) key.add(*operands.bias);
  const Plan& plan = call.prepared(key.data(), key.bytes(),
                                   [&] { return make_plan(operands, describe, context); });
  if (!plan.compute) return false;
  if (operands.use == Weights::kFilled) {
    fill_weights(call, plan, operands);
    return true;
  }
  const void* weights = plan.pack ? packed_weights(call, plan, operands) : operands.weights.data;
  plan.compute.run(call, {{DNNL_ARG_SRC, operands.source.data},
                          {DNNL_ARG_WEIGHTS, weights},
                          {DNNL_ARG_BIAS, operands.bias != nullptr ? operands.bias->data : nullptr},
                          {DNNL_ARG_DST, operands.result.data}});
  return true;
}

}  // namespace opdock::onednn
