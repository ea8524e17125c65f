// The model of the operator schemas. Each part knows where it was written.
#pragma once

#include <opdock/dtype.hpp>
#include <opdock/signature.hpp>
#include <opdock/yaml_file.hpp>

#include <optional>
#include <string>
#include <vector>

namespace opdock::codegen {

enum class Form : uint8_t { kPlain, kInPlace, kOut };

/// One operator that an entry defines: the entry's own, or a variant.
struct Overload {
  Form form;
  Signature signature;
};

/// C++ text from a schema, and the line to blame if it does not compile.
struct Snippet {
  std::string text;
  int line = 0;

  explicit operator bool() const { return !text.empty(); }
};

/// How far a result may lie from the reference's. docs/conformance.md has the formula.
struct Tolerance {
  double ulp = 0;
  double tiny = 0;
  Snippet scale = {};
  Snippet rule = {};
  Snippet terms = {};
};

/// A name in a case that stands for a number or, if it is a capital, for a run of sizes.
struct Letter {
  char name;
  std::optional<std::pair<int64_t, int64_t>> range = {};

  bool is_run() const { return name >= 'A' && name <= 'Z'; }
};

/// What a case writes for one argument.
struct Given {
  enum class Kind : uint8_t { kNone, kNumber, kText, kInts, kTensor, kTensors, kAny, kEach };

  Kind kind = Kind::kNone;
  std::string text = {};                ///< a number's expression, or a string
  std::vector<std::string> sizes = {};  ///< the expressions of a list or of a tensor's sizes
  std::vector<Given> items = {};        ///< the tensors of a list, or the alternatives
  // For a tensor:
  DTypeSet dtypes = {};     ///< empty for the case's own
  std::string role = {};    ///< an enumerator of conformance::Role
  std::string limit = "0";  ///< the expression that indices stay below
};

struct Case {
  int line = 0;
  DTypeSet dtypes = {};
  bool large = false;
  std::vector<Letter> letters = {};
  std::map<size_t, Given> arguments = {};  ///< by position; the rest take their defaults
};

/// How many variants `each` and lists of dtypes make of it.
int count_variants(const Case& written);

/// The gradients of some arguments, from that of the first result.
struct Formula {
  std::vector<size_t> gives;  ///< the arguments' positions
  Snippet expression;
};

struct Entry {
  YamlNode place;
  Signature signature;
  std::vector<Overload> overloads = {};  ///< the plain one first
  OpKind kind = OpKind::kKernel;
  bool whole = false;   ///< a composite that every key sees before it expands
  bool random = false;  ///< it draws from the generator
  std::string doc = {};
  std::string assumes = {};
  DTypeSet dtypes = {};
  std::vector<std::string> outputs = {};  ///< the names of the kernel's outputs
  Snippet shape = {};
  Snippet check = {};
  Snippet definition = {};
  Snippet decompose = {};
  std::optional<std::vector<Formula>> derivative = {};  ///< empty for a result with no gradient
  int derivative_line = 0;
  std::optional<Tolerance> tolerance = {};  ///< none for results that must be exact
  std::vector<Case> cases = {};
  bool built = true;      ///< false if a selective build leaves it out
  std::string host = {};  ///< for a host op, why it has no decomposition
  // As written:
  std::vector<YamlNode> listed_uses = {};
  std::vector<YamlNode> listed_derivative_uses = {};
  std::optional<YamlNode> listed_costliest = {};
  // The plain operators that those and the expressions stand for, once the library is read:
  std::vector<Signature> uses = {};
  std::vector<Signature> derivative_uses = {};
  std::optional<Signature> costliest = {};

  /// "schemas/views.yaml". The rest of the path is the build machine's.
  std::string short_file() const {
    const std::filesystem::path file = place.file();
    return (file.parent_path().filename() / file.filename()).string();
  }
  bool has_kernel() const { return kind != OpKind::kView && shape; }
  bool expands_above_keys() const { return kind == OpKind::kComposite && !whole; }
  bool is_pointwise() const { return shape.text.starts_with("pointwise"); }
  bool decomposes_in_cpp() const { return decompose.text == "cpp"; }
};

/// One file of schemas.
struct Family {
  std::string name;
  std::string file;
  std::vector<Entry> entries;
};

struct Library {
  /// The folder that generated headers are included from.
  std::string prefix;
  std::vector<Family> families;
};

/// Reads and checks every file. A mistake throws an Error with its file, line and cause.
Library read_library(std::string prefix, const std::vector<std::string>& files);

/// A plugin's `shape` may be a map, which this leaves to `read_shape_patterns`.
Entry read_entry(const YamlNode& node, bool of_plugin = false);

// These take an entry that is complete but for them.
std::optional<Tolerance> read_tolerance(const Entry& entry, const YamlNode& node);
std::vector<Case> read_cases(const Entry& entry, const YamlNode& list);

}  // namespace opdock::codegen
