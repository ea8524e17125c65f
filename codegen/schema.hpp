// The model of the operator schemas. Each part knows where it was written.
#pragma once

#include <opdock/dtype.hpp>
#include <opdock/operator.hpp>
#include <opdock/yaml_file.hpp>

#include <optional>
#include <string>
#include <vector>

namespace opdock::codegen {

struct Parameter {
  std::string name;
  Type type = Type::kNone;
  std::string written_type;  ///< "SymInt[2]?"
  bool optional = false;
  bool keyword_only = false;
  Alias alias = Alias::kNone;
  std::optional<std::string> default_value = {};  ///< as it was written

  bool omitted = false;                   ///< the kernel does not get it
  bool adapted = false;                   ///< the shape rule may cast or broadcast it
  bool promotes = false;                  ///< a Scalar that takes part in type promotion
  std::vector<std::string> choices = {};  ///< for a string, which the kernel gets as a position

  bool holds_tensors() const { return type == Type::kTensor || type == Type::kTensorList; }
};

struct Signature {
  std::string space;  ///< "aten"
  std::string function;
  std::string overload;
  std::vector<Parameter> parameters;
  size_t results = 0;
  Alias result_alias = Alias::kNone;

  /// "aten::add.Tensor"
  std::string name() const;
  /// "add_Tensor"
  std::string identifier() const;
  /// In ATen's notation.
  std::string text() const;
};

/// Throws an Error with no place.
Signature parse_signature(std::string_view text);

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

struct Entry {
  YamlNode place;
  Signature signature;
  std::vector<Overload> overloads = {};  ///< the plain one first
  OpKind kind = OpKind::kKernel;
  std::string doc = {};
  std::string assumes = {};
  DTypeSet dtypes = {};
  std::vector<std::string> outputs = {};  ///< the names of the kernel's outputs
  Snippet shape = {};
  Snippet check = {};
  Snippet definition = {};
  Snippet decompose = {};
  YamlNode tolerance = {};
  YamlNode cases = {};

  bool has_kernel() const { return kind != OpKind::kView && shape; }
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

Entry read_entry(const YamlNode& node);

}  // namespace opdock::codegen
