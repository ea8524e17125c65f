#include "uses.hpp"

#include <opdock/fail.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <span>

#include "emit.hpp"
#include "expression.hpp"

namespace opdock::codegen {
namespace {

using Entries = std::vector<const Entry*>;
using Tokens = std::span<const std::string>;

/// The arguments of the call whose "(" is the first token.
std::vector<Tokens> arguments_at(Tokens tokens) {
  std::vector<Tokens> arguments;
  size_t start = 1;
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string& token = tokens[i];
    if (token == "(" || token == "{") ++depth;
    if (token == ")" || token == "}") --depth;
    if (depth > 1 || (depth == 1 && token != ",")) continue;
    if (i > start) arguments.push_back(tokens.subspan(start, i - start));
    if (depth == 0) break;
    start = i + 1;
  }
  return arguments;
}

class Resolver {
 public:
  Resolver(const Entries& entries, const Entry& caller) : entries_(entries), caller_(caller) {}

  /// Every overload that a call in the expression may be, going by its arguments.
  void add_calls(std::string_view expression) {
    std::vector<std::string> tokens = split(expression);
    std::erase(tokens, " ");
    for (size_t i = 0; i + 1 < tokens.size(); ++i) {
      if (tokens[i + 1] != "(" || (i >= 3 && tokens[i - 3] == "derive")) continue;
      const std::vector<Tokens> arguments = arguments_at(Tokens(tokens).subspan(i + 1));
      add_if([&](const Overload& overload) {
        return cpp_function(overload) == tokens[i] && takes(cpp_order(overload), arguments);
      });
    }
  }

  /// What <opdock/arithmetic.hpp> makes of the expression's infix operators.
  void add_arithmetic(std::string_view expression) {
    const std::map<std::string, std::vector<std::string>> functions{
        {"+", {"add"}}, {"-", {"sub", "rsub"}}, {"*", {"mul"}}, {"/", {"div"}}};
    std::string last;
    for (const std::string& token : split(expression)) {
      if (functions.contains(token) && last != "(" && last != ",") {
        for (const std::string& function : functions.at(token)) add_name(function);
      }
      if (token != " ") last = token;
    }
  }

  /// "add" is every overload, "add.Tensor" one, and "sum.default" the one with no name.
  bool add_name(std::string_view name) {
    return add_if([&](const Overload& overload) {
      const Signature& s = overload.signature;
      const std::string exact = s.function + "." + (s.overload.empty() ? "default" : s.overload);
      return name == s.function || name == exact || name == s.space + "::" + s.function ||
             name == s.space + "::" + exact;
    });
  }

  void add_listed(const YamlNode& item) {
    const std::string name = item.text("an operator");
    if (add_name(name)) return;
    std::vector<std::string> names;
    for (const Entry* entry : entries_) {
      const std::string full = entry->signature.name();
      names.push_back(full.substr(full.find("::") + 2));
    }
    item.fail(fmt::format("unknown operator \"{}\"; {}", name, suggest(name, names)));
  }

  /// In the library's order, and without views, which cost nothing and are in every build.
  std::vector<Signature> found(bool with_caller) const {
    std::vector<Signature> signatures;
    for (const Entry* entry : entries_) {
      if (found_.contains(entry) && entry->kind != OpKind::kView &&
          (with_caller || entry != &caller_)) {
        signatures.push_back(entry->signature);
      }
    }
    return signatures;
  }

 private:
  template <class Test>
  bool add_if(Test test) {
    bool any = false;
    for (const Entry* entry : entries_) {
      if (std::ranges::none_of(entry->overloads, test)) continue;
      found_.insert(entry);
      any = true;
    }
    return any;
  }

  /// Nothing if the text does not tell.
  std::optional<bool> is_tensor(Tokens argument) const {
    const std::string& head = argument[0];
    if (argument.size() > 1 && argument[1] == "(") {
      if (std::ranges::any_of(argument, [](const std::string& t) { return t == "?"; })) return {};
      const auto named = [&](const Entry* entry) { return entry->signature.function == head; };
      if (head == "wrap" || head == "first" || std::ranges::any_of(entries_, named)) return true;
    }
    if (argument.size() > 1) return {};
    if (std::isdigit(static_cast<unsigned char>(head[0])) != 0) return false;
    for (const Parameter& parameter : caller_.signature.parameters) {
      if (parameter.name == head) return parameter.holds_tensors();
    }
    return {};
  }

  bool takes(const std::vector<Parameter>& parameters, const std::vector<Tokens>& arguments) const {
    if (arguments.size() > parameters.size()) return false;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const bool tensor = parameters[i].holds_tensors();
      const bool fits = i < arguments.size() ? is_tensor(arguments[i]).value_or(tensor) == tensor
                                             : parameters[i].default_value.has_value();
      if (!fits) return false;
    }
    return true;
  }

  const Entries& entries_;
  const Entry& caller_;
  std::set<const Entry*> found_;
};

void resolve_decomposition(Entry& entry, const Entries& entries) {
  Resolver uses(entries, entry);
  for (const YamlNode& item : entry.listed_uses) uses.add_listed(item);
  if (entry.decomposes_in_cpp()) {
    uses.add_name("aten::copy");
  } else if (entry.listed_uses.empty()) {
    uses.add_calls(entry.decompose.text);
  }
  entry.uses = uses.found(false);
  if (!entry.listed_costliest) return;

  Resolver costliest(entries, entry);
  costliest.add_listed(*entry.listed_costliest);
  for (const Signature& named : costliest.found(false)) {
    if (std::ranges::count(entry.uses, named.name(), &Signature::name) == 0) continue;
    if (entry.costliest) entry.listed_costliest->fail("several overloads have this name; name one");
    entry.costliest = named;
  }
  if (!entry.costliest) {
    entry.listed_costliest->fail("`costliest` must be an operator that the decomposition uses");
  }
}

void resolve_derivative(Entry& entry, const Entries& entries) {
  Resolver uses(entries, entry);
  for (const YamlNode& item : entry.listed_derivative_uses) uses.add_listed(item);
  for (const Formula& formula : *entry.derivative) {
    uses.add_calls(formula.expression.text);
    uses.add_arithmetic(formula.expression.text);
  }
  entry.derivative_uses = uses.found(true);
}

/// `path` leads to the entry. `open` holds the entries that may still be part of a cycle.
void refuse_cycle(const Entry& entry, std::map<std::string, const Entry*>& open,
                  std::vector<std::string>& path) {
  const std::string name = entry.signature.name();
  if (const auto start = std::ranges::find(path, name); start != path.end()) {
    entry.place.fail(
        fmt::format("decompositions form a cycle: {} -> {}; break it, or list the "
                    "exact overloads under `uses`",
                    fmt::join(start, path.end(), " -> "), name));
  }
  path.push_back(name);
  for (const Signature& used : entry.uses) {
    if (const auto next = open.find(used.name()); next != open.end()) {
      refuse_cycle(*next->second, open, path);
    }
  }
  path.pop_back();
  open.erase(name);
}

}  // namespace

void resolve_uses(Library& library, const Entries& known) {
  const Entries own = entries_of(library);
  Entries entries = known;
  entries.insert(entries.end(), own.begin(), own.end());
  std::map<std::string, const Entry*> open;
  for (Family& family : library.families) {
    for (Entry& entry : family.entries) {
      if (entry.decompose) resolve_decomposition(entry, entries);
      if (entry.derivative) resolve_derivative(entry, entries);
      open.emplace(entry.signature.name(), &entry);
    }
  }
  std::vector<std::string> path;
  for (const Entry* entry : own) refuse_cycle(*entry, open, path);
}

}  // namespace opdock::codegen
