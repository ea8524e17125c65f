// The schemas of a plugin's own operators. The generator reads them when the plugin is built, and
// the host reads the same text when it opens.
#pragma once

#include <functional>

#include "plugin/term.hpp"
#include "schema.hpp"

namespace opdock::codegen {

/// The sizes and the dtype that `shape` gives for an argument or an output.
struct Pattern {
  struct Item {
    Term term;           ///< an int, or a run of them
    bool binds = false;  ///< a letter that is new here, and takes the tensor's size or sizes
  };

  size_t position = 0;
  std::string text = {};  ///< "[A, k]"
  std::vector<Item> items = {};
  std::optional<Term> dtype = {};  ///< none for the call's own
};

/// Its terms have a slot for each argument, and then one for each letter.
struct ShapePatterns {
  std::vector<Name> names = {};
  std::vector<Pattern> inputs = {};
  std::vector<std::pair<std::string, Term>> requirements = {};
  std::vector<Pattern> outputs = {};  ///< empty if they are the decomposition's
};

struct PluginEntry {
  Entry entry;
  ShapePatterns shape = {};
  /// Of the arguments. For a pointwise operator with no `decompose`, it is the definition on
  /// floats, and `on_integers` is that on the other dtypes.
  std::optional<Term> decomposition = {};
  std::optional<Term> on_integers = {};
  /// Of the arguments, `grad`, `wanted`, and then `result_names(entry)`.
  std::vector<Term> formulas = {};
  /// Of the arguments, `out`, and then x, y and z.
  std::optional<Term> scale = {};
  std::optional<Term> terms = {};
  /// For each case, its expressions by their text. They are of the case's letters.
  std::vector<std::map<std::string, Term>> cases = {};

  bool decomposes() const { return decomposition || on_integers; }
};

/// Reads and checks the files. `operators` are the host's. A mistake throws an Error with its file,
/// line and cause.
std::vector<PluginEntry> read_plugin_schemas(const std::vector<YamlNode>& files,
                                             Catalogue operators);

/// The map under `shape`, for an entry that is not pointwise.
ShapePatterns read_shape_patterns(const Entry& entry, const YamlNode& node);

/// A name for each argument.
Scope scope_of(const Entry& entry);

/// Gives an Error with no place that of a line in the entry's file. `part` is what holds the term.
Term read_at(const Entry& entry, int line, std::string_view part,
             const std::function<Term()>& read);

/// The decomposition in each form that the entry has.
template <class SomeEntry, class Visit>
void for_each_decomposition_term(SomeEntry& entry, const Visit& visit) {
  if (entry.decomposition) for_each_term(*entry.decomposition, visit);
  if (entry.on_integers) for_each_term(*entry.on_integers, visit);
}

}  // namespace opdock::codegen
