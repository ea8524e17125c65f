#include "admission.hpp"

#include <opdock/describe_symbolic.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/layout.hpp>
#include <opdock/ir/printer.hpp>
#include <opdock/shape_env.hpp>
#include <opdock/thread_state.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lines.hpp"

namespace opdock::ir {

SymInt Bindings::operator()(SymInt size) const {
  return size.is_symbolic() ? env_->substitute(size, values_) : size;
}

TensorMeta Bindings::operator()(TensorMeta meta) const {
  for (SymInt& size : meta.sizes) size = (*this)(size);
  for (SymInt& stride : meta.strides) stride = (*this)(stride);
  meta.offset = (*this)(meta.offset);
  return meta;
}

Admission::Admission(const Graph& graph, const Aliases& aliases, std::string_view noun)
    : graph_(graph), noun_(noun), with_layout_guards_(aliases.layout_matters()) {
  const auto add_source = [&](ValueId id) {
    const std::optional<TensorMeta>& meta = graph[id].meta;
    const bool written = aliases.is_written(id);
    const bool matters = aliases.layout_matters(id);
    // The strides of an expanded example could not hold other inputs.
    const bool usual =
        !graph.is_traced() && meta && !written && !is_symbolic(*meta) && is_dense(*meta);
    if (graph.is_traced() && meta && aliases.steers_writes(id)) strict_.push_back(sources_.size());
    sources_.push_back({id, written, matters, meta && (matters || usual)});
  };
  for (const ValueId id : graph.inputs()) add_source(id);
  for (const ValueId id : graph.constants()) {
    const ValueRef held = graph[id].held.ref();
    const bool tensor = held.type() == Type::kTensor;
    if (held.is_symbolic() || (tensor && held.tensor().is_symbolic())) add_source(id);
    if (held.is_symbolic() || (tensor && held.tensor().is_fake())) fake_constant_ = id;
    if (tensor) constants_.emplace_back(id, aliases.is_written(id));
  }
  writes_ = std::ranges::any_of(sources_, &Source::written) ||
            std::ranges::any_of(constants_, [](const auto& constant) { return constant.second; });
  if (graph.shape_env() != nullptr) find_binders();
}

void Admission::find_binders() {
  const ShapeEnv& env = *graph_.shape_env();
  const std::vector<Symbol> symbols = env.symbols();
  std::vector<std::optional<Binder>> found(symbols.size());
  const auto offer = [&](SymInt size, Binder binder) {
    const std::optional<size_t> symbol = size.is_symbolic() ? env.position(size) : std::nullopt;
    if (symbol && !found[*symbol]) found[*symbol] = binder;
  };
  for (size_t i = 0; i < sources_.size(); ++i) {
    const ValueInfo& value = graph_[sources_[i].id];
    if (value.number) offer(value.number->sym_int(), {i, std::nullopt});
    for (size_t d = 0; value.meta && d < value.meta->sizes.size(); ++d) {
      offer(value.meta->sizes[d], {i, d});
    }
  }
  for (size_t i = 0; i < symbols.size(); ++i) {
    if (!found[i]) fail("the symbol {} is the size of no input of the {}", symbols[i].name, noun_);
    binders_.push_back(*found[i]);
  }
}

ValueRef Admission::given(size_t position, TensorList inputs) const {
  return position < inputs.size() ? inputs[position] : graph_[sources_[position].id].held.ref();
}

std::string Admission::source_text(size_t position) const {
  const ValueInfo& value = graph_[sources_[position].id];
  return fmt::format("{} \"{}\"", value.origin == Origin::kInput ? "input" : "constant",
                     value.name);
}

std::string Admission::binder_text(size_t symbol) const {
  const auto& [source, dim] = binders_[symbol];
  return fmt::format("{} is {}{}", graph_.shape_env()->symbols()[symbol].name,
                     dim ? fmt::format("size {} of ", *dim) : "", source_text(source));
}

void Admission::fail_mismatch(size_t position, const Tensor& tensor) const {
  const TensorMeta& meta = *graph_[sources_[position].id].meta;
  const std::string advice =
      tensor.dtype() != meta.dtype
          ? "convert it to that dtype"
          : fmt::format("give it that shape, or make the {} again from an example of this one",
                        noun_);
  fail("{} is {}, and the {} takes {}; {}", source_text(position), meta_text(meta_of(tensor)),
       noun_, meta_text(meta), advice);
}

void Admission::check_kind(size_t position, const ValueRef& value) const {
  if (value.is_none()) fail("{} is None; it must be a tensor", source_text(position));
  const std::optional<TensorMeta>& meta = graph_[sources_[position].id].meta;
  if (!meta) return;
  const Tensor& tensor = value.tensor();
  if (tensor.dtype() != meta->dtype || std::cmp_not_equal(tensor.dim(), meta->sizes.size())) {
    fail_mismatch(position, tensor);
  }
  if (tensor.is_wrapped_number() != meta->wrapped_number) {
    fail("{} must {}be a wrapped number, since those promote differently", source_text(position),
         meta->wrapped_number ? "" : "not ");
  }
}

Bindings Admission::bind(TensorList inputs) const {
  const ShapeEnv* env = graph_.shape_env();
  std::vector<SymInt> values;
  values.reserve(binders_.size());
  for (const auto& [source, dim] : binders_) {
    const ValueRef value = given(source, inputs);
    values.push_back(dim ? value.tensor().sym_sizes()[*dim] : value.sym_int());
  }
  if (env == nullptr) return {env, {}};
  if (const std::optional<Violation> broken = env->violation(values, with_layout_guards_)) {
    std::vector<std::string> sources;
    for (const size_t symbol : broken->symbols) sources.push_back(binder_text(symbol));
    fail("the {} requires {} ({}); give it such sizes, or make it again from an example of these",
         noun_, broken->text, fmt::join(sources, ", "));
  }
  return {env, std::move(values)};
}

void Admission::check_sizes(size_t position, const ValueRef& value,
                            const Bindings& bindings) const {
  const ValueInfo& recorded = graph_[sources_[position].id];
  if (recorded.number && bindings(recorded.number->sym_int()) != value.sym_int()) {
    fail("{} is {}, and was {} in the trace", source_text(position), literal_text(value),
         literal_text(*recorded.number));
  }
  for (size_t d = 0; recorded.meta && d < recorded.meta->sizes.size(); ++d) {
    const SymInt size = recorded.meta->sizes[d];
    if (value.tensor().sym_sizes()[d] == bindings(size)) continue;
    const auto symbol = size.is_symbolic() ? graph_.shape_env()->position(size) : std::nullopt;
    if (!symbol) fail_mismatch(position, value.tensor());
    fail("size {} of {} is {}, and must be {}, which is {} ({})", d, source_text(position),
         value.tensor().sym_sizes()[d], size, bindings(size), binder_text(*symbol));
  }
}

void Admission::check_fakes(TensorList inputs) const {
  if (!fake_constant_ || thread_state.included.has(Key::kFake)) return;
  if (std::ranges::any_of(inputs, &Tensor::is_fake)) return;
  fail("the constant \"{}\" has no real value, so the {} runs only on fakes; make it an input",
       graph_[*fake_constant_].name, noun_);
}

void Admission::check_strides(size_t position, const Tensor& tensor,
                              const Bindings& bindings) const {
  const TensorMeta meta = bindings(*graph_[sources_[position].id].meta);
  for (size_t d = 0; d < meta.sizes.size() && tensor.sym_numel().hint() > 0; ++d) {
    if (meta.sizes[d].hint() == 1 || meta.strides[d].hint() == tensor.sym_strides()[d].hint())
      continue;
    fail(
        "{} has strides {} and must have {}, because they decide what a write in the {} reaches; "
        "give it those, or trace again with this layout",
        source_text(position), describe_list(tensor.sym_strides()),
        describe_list(ListRef<SymInt>(meta.strides)), noun_);
  }
}

void Admission::check_writes(TensorList inputs) const {
  std::vector<Tensor> tensors(inputs.begin(), inputs.end());
  for (const auto& [id, written] : constants_) tensors.push_back(graph_[id].held.tensor());
  const auto source = [&](size_t i) {
    return i < inputs.size() ? std::pair(sources_[i].id, sources_[i].written)
                             : constants_[i - inputs.size()];
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!sources_[i].written || !inputs[i].is_read_only()) continue;
    fail("the {} writes to {}, which is read-only; clone it first", noun_, source_text(i));
  }
  for_each_overlap(tensors, [&](size_t first, size_t second) {
    if (first >= inputs.size()) return;
    const auto [written, other] =
        source(first).second ? std::pair(first, second) : std::pair(second, first);
    if (!source(written).second) return;
    fail("the {} writes to {} \"{}\", which shares memory with \"{}\"; clone one of them", noun_,
         written < inputs.size() ? "input" : "its state", graph_[source(written).first].name,
         graph_[source(other).first].name);
  });
}

Bindings Admission::admit(TensorList inputs) const {
  if (inputs.size() != graph_.inputs().size()) {
    fail("the {} takes {} inputs, and {} were given", noun_, graph_.inputs().size(), inputs.size());
  }
  for (size_t i = 0; i < sources_.size(); ++i) check_kind(i, given(i, inputs));
  check_fakes(inputs);
  Bindings bindings = bind(inputs);
  for (size_t i = 0; i < sources_.size(); ++i) check_sizes(i, given(i, inputs), bindings);
  for (const size_t i : strict_) check_strides(i, given(i, inputs).tensor(), bindings);
  if (writes_) check_writes(inputs);
  return bindings;
}

}  // namespace opdock::ir
