#include "pt2/support.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "file_kind.hpp"
#include "pt2/literals.hpp"

namespace opdock::pt2 {
namespace {

constexpr int64_t kSchemaMajor = 8;
constexpr int kMostNesting = 32;

constexpr std::string_view kDynamicShapes =
    "dynamic shapes; export it without dynamic_shapes, once for each shape of input";
constexpr std::string_view kDataDependent =
    "sizes or numbers that depend on the data, as from item(), nonzero or a mask as an index; "
    "rewrite them with torch.where";
constexpr std::string_view kTraining = "training mode; call model.eval() before exporting";
constexpr std::string_view kBatchStatistics =
    "a norm over batch statistics; give batch norms track_running_stats=True";
constexpr std::string_view kAutocast =
    "autocast; export outside torch.autocast, or save program.run_decompositions(), which spells "
    "out the casts";
constexpr std::string_view kGradients = "gradients; export the forward pass alone";
constexpr std::string_view kObjects = "script objects; replace them with tensors";
constexpr std::string_view kEffects = "side effects, such as printing; remove them";

std::optional<Json> argument(const Json& node, std::string_view name) {
  for (const Json& input : node["inputs"].items()) {
    if (input["name"].text() == name) return input["arg"].only();
  }
  return std::nullopt;
}

bool is_positive(const std::optional<Json>& number) {
  if (!number) return false;
  if (number->key() == "as_bool") return number->flag();
  return (number->key() == "as_float" || number->key() == "as_int") && number->real() > 0;
}

/// Reading a size or an element as a number, arithmetic on that, and the checks that come with it.
bool is_symbolic_call(const Json& node, std::string_view name) {
  return name.starts_with("aten::sym_") || name == "aten::_assert_scalar" ||
         std::ranges::any_of(node["outputs"].items(), [](const Json& output) {
           return output.only().key().starts_with("as_sym");
         });
}

bool is_custom(std::string_view name) {
  return !name.starts_with("aten::") && !name.starts_with("prims::") &&
         !name.starts_with("higher_order::") && name.find("::") != std::string_view::npos;
}

class Survey {
 public:
  void signature(const Json& module) {
    for (const Json& item : module["signature"]["input_specs"].items()) {
      const Json spec = item.only();
      if (spec.key() == "custom_obj") features_.emplace(kObjects);
      if (spec.key() == "token") features_.emplace(kEffects);
      if (spec.key() != "user_input") continue;
      const Json input = spec["arg"].only();
      dynamic_ |= input.key().starts_with("as_sym") ||
                  (input.key() == "as_tensor" &&
                   is_symbolic(module["graph"]["tensor_values"][input["name"].text()]));
    }
    if (dynamic_) features_.emplace(kDynamicShapes);
    for (const Json& item : module["signature"]["output_specs"].items()) {
      const std::string_view kind = item.only().key();
      if (kind == "loss_output" || kind.starts_with("gradient")) features_.emplace(kGradients);
    }
  }

  void graph(const Json& body, int nesting) {
    if (nesting > kMostNesting) fail_damaged("its graphs nest more than {} deep", kMostNesting);
    for (const Json& meta : body["tensor_values"].members()) {
      if (is_symbolic(meta)) note_symbolic();
      if (known_dtype(meta["dtype"])) continue;
      features_.insert(fmt::format("the dtype {}; convert the model to another",
                                   foreign_dtype_name(meta["dtype"])));
    }
    for (const Json& node : body["nodes"].items()) {
      call(node);
      for (const Json& input : node["inputs"].items()) {
        const Json value = input["arg"].only();
        if (value.key() == "as_graph") graph(value["graph"], nesting + 1);
        if (value.key() == "as_operator") need(operator_name(value.text()));
      }
    }
  }

  void report(bool decomposed) const {
    std::vector<std::string> lines(features_.begin(), features_.end());
    if (!missing_.empty()) {
      lines.push_back(
          fmt::format("{} missing operator{}: {}; keep to those that `opdock ops` lists{}",
                      missing_.size(), missing_.size() > 1 ? "s" : "", fmt::join(missing_, ", "),
                      decomposed ? "" : ", or try saving program.run_decompositions()"));
    }
    if (std::ranges::any_of(missing_, is_custom)) {
      lines.emplace_back("custom operators; add the plugin that defines them to the backends");
    }
    if (lines.empty()) return;
    fail(ErrorCode::kUnsupported, "the model needs what Opdock does not support:\n  {}",
         fmt::join(lines, "\n  "));
  }

 private:
  void note_symbolic() {
    if (!dynamic_) features_.emplace(kDataDependent);
  }

  void need(const std::string& name) {
    if (find_operator(name) == nullptr) missing_.insert(name);
  }

  void call(const Json& node) {
    const std::string name = operator_name(node["target"].text());
    if (is_inlined(node) || name == "higher_order::with_effects") return;
    if (is_symbolic_call(node, name)) {
      note_symbolic();
    } else if (name == "higher_order::wrap_with_autocast") {
      features_.emplace(kAutocast);
    } else if (name == "higher_order::cond" || name == "higher_order::while_loop" ||
               name == "higher_order::map_impl" || name == "higher_order::scan") {
      features_.insert(fmt::format(
          "control flow ({}); use torch.where, or a Python loop, which export unrolls", name));
    } else if (!trains(node, name)) {
      need(name);
    }
  }

  /// Only the arguments tell: the file's `verifiers` say TRAINING after eval() too.
  bool trains(const Json& node, std::string_view name) {
    const std::optional<Json> p = argument(node, "p");
    if (is_positive(argument(node, "dropout_p")) ||
        (is_positive(argument(node, "train")) && (!p || is_positive(p)))) {
      features_.emplace(kTraining);
      return true;
    }
    if (!is_positive(argument(node, "training"))) return false;
    const std::optional<Json> mean = argument(node, "running_mean");
    if (mean && mean->key() == "as_tensor") {
      features_.emplace(kTraining);
      return true;
    }
    if (name == "aten::batch_norm") features_.emplace(kBatchStatistics);
    return false;
  }

  bool dynamic_ = false;
  std::set<std::string> features_;
  std::set<std::string> missing_;
};

}  // namespace

std::string operator_name(std::string_view target) {
  constexpr std::string_view kPrefix = "torch.ops.";
  constexpr std::string_view kSuffix = ".default";
  if (target.starts_with(kPrefix)) target.remove_prefix(kPrefix.size());
  if (target.ends_with(kSuffix)) target.remove_suffix(kSuffix.size());
  std::string name(target);
  if (const size_t dot = name.find('.'); dot != name.npos) name.replace(dot, 1, "::");
  return name;
}

bool is_inlined(const Json& node) {
  const std::string& target = node["target"].text();
  if (target == "torch.ops.higher_order.wrap_with_set_grad_enabled") return true;
  if (target != "torch.ops.higher_order.wrap_with_autocast") return false;
  const std::vector<Json> inputs = node["inputs"].items();  // device, dtype, enabled, ...
  return inputs.size() > 2 && !inputs[2]["arg"]["as_bool"].flag();
}

void require_supported(const Json& program) {
  const int64_t major = program["schema_version"]["major"].integer();
  if (major != kSchemaMajor) {
    fail(ErrorCode::kUnsupported,
         "the program has version {} of PyTorch's export schema, and this Opdock reads version {}; "
         "upgrade Opdock, or export with a PyTorch from 2.9 to 2.14",
         major, kSchemaMajor);
  }
  Survey survey;
  survey.signature(program["graph_module"]);
  survey.graph(program["graph_module"]["graph"], 0);
  const std::vector<Json> verifiers = program["verifiers"].items();
  survey.report(std::ranges::count(verifiers, "ATEN", &Json::text) > 0);
}

}  // namespace opdock::pt2
