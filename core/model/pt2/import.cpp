// A program's signature: where its inputs come from, and where its outputs go.
#include "pt2/import.hpp"

#include <opdock/ir/aliases.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

#include "file_kind.hpp"
#include "pt2/literals.hpp"
#include "pt2/output_names.hpp"
#include "pt2/scope.hpp"
#include "pt2/support.hpp"
#include "pt2/weights.hpp"

namespace opdock::pt2 {
namespace {

class Importer {
 public:
  Importer(const Archive& archive, const Json& module)
      : module_(module), weights_(archive), scope_(result_.graph, module["graph"]) {}

  Imported run() && {
    for (const Json& spec : module_["signature"]["input_specs"].items()) add_input(spec.only());
    scope_.import_nodes();
    read_outputs();
    write_back();
    for (const ir::ValueId id : outputs_) graph().add_output(id);
    freeze_weights();
    return std::move(result_);
  }

 private:
  struct Mutation {
    ir::ValueId target;
    ir::ValueId source;
  };

  ir::Graph& graph() { return result_.graph; }

  void add_input(const Json& spec) {
    if (spec.key() == "constant_input") {
      result_.fixed_inputs[spec["name"].text()] = read_literal(spec["value"].only());
    } else if (spec.key() == "user_input") {
      const std::string& name = spec["arg"]["as_tensor"]["name"].text();
      scope_.bind(name, graph().add_input(name, scope_.meta(name)));
    } else {
      // Its key is parameter_name, buffer_name or tensor_constant_name.
      const std::string& name = spec[fmt::format("{}_name", spec.key())].text();
      weight_ids_[name] = graph().add_constant(name, weights_.get(name));
      scope_.bind(spec["arg"]["name"].text(), weight_ids_[name]);
    }
  }

  void read_outputs() {
    std::vector<Json> returned;
    for (const Json& item : module_["signature"]["output_specs"].items()) {
      const Json spec = item.only();
      if (spec.key() == "user_output") {
        returned.push_back(spec["arg"].only());
      } else {
        mutations_.push_back({mutated(spec), scope_.lookup(spec["arg"]["name"].text())});
      }
    }
    const std::vector<std::string> names = output_names(module_, returned.size());
    for (size_t i = 0; i < returned.size(); ++i) {
      if (returned[i].key() == "as_none") continue;
      outputs_.push_back(returned[i].key() == "as_tensor"
                             ? scope_.lookup(returned[i]["name"].text())
                             : number_as_tensor(names[i], read_literal(returned[i])));
      if (!graph()[outputs_.back()].meta) fail_damaged("\"{}\" has no shape", names[i]);
      result_.output_names.push_back(names[i]);
    }
  }

  ir::ValueId mutated(const Json& spec) const {
    if (spec.key() == "user_input_mutation") return scope_.lookup(spec["user_input_name"].text());
    const std::string& name =
        spec[spec.key() == "parameter_mutation" ? "parameter_name" : "buffer_name"].text();
    const auto found = weight_ids_.find(name);
    if (found == weight_ids_.end()) fail_damaged("it mutates \"{}\", which it does not have", name);
    return found->second;
  }

  ir::ValueId number_as_tensor(const std::string& name, const Value& literal) {
    if (!literal.ref().is_number()) {
      fail(ErrorCode::kUnsupported, "the output \"{}\" is {}; return only tensors and numbers",
           name, opdock::name(literal.ref().type()));
    }
    const Scalar number = literal.ref().scalar();
    const Tensor tensor = allocate_tensor({}, number.dtype());
    number.store(tensor.mutable_data(), tensor.dtype());
    tensor.freeze();
    return graph().add_constant(name, tensor);
  }

  /// A decomposed program returns new values for what it mutates, all as of the same moment. So
  /// anything that still refers to an old value is copied before the first write.
  void write_back() {
    const ir::Aliases aliases(graph());
    const auto protect = [&](ir::ValueId& id) {
      if (std::ranges::none_of(mutations_, [&](const Mutation& mutation) {
            return aliases.base(mutation.target) == aliases.base(id);
          })) {
        return;
      }
      id = graph().add_node(ops::aten::clone, {id}, {{"", graph()[id].meta}}).results[0];
    };
    for (Mutation& mutation : mutations_) protect(mutation.source);
    for (ir::ValueId& id : outputs_) protect(id);
    for (const auto& [target, source] : mutations_) {
      graph().add_node(ops::aten::copy_, {target, source});
    }
  }

  void freeze_weights() {
    const ir::Aliases aliases(graph());
    std::vector<Tensor> written;
    for (const auto& [name, id] : weight_ids_) {
      if (aliases.is_written(id)) written.push_back(graph()[id].held.tensor());
    }
    weights_.freeze_all_but(written);
  }

  Json module_;
  Weights weights_;
  Imported result_;
  Scope scope_;
  std::map<std::string, ir::ValueId> weight_ids_;
  std::vector<Mutation> mutations_;
  std::vector<ir::ValueId> outputs_;
};

}  // namespace

Imported import_program(const std::filesystem::path& file, std::string_view program) {
  const Archive archive(file, program);
  const JsonDocument document(archive.program_json(), "the program");
  require_supported(document.root());
  return Importer(archive, document.root()["graph_module"]).run();
}

}  // namespace opdock::pt2
