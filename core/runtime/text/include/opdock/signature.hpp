// ATen's notation for signatures, as schema files and `Library::def` write it.
#pragma once

#include <opdock/operator.hpp>

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace opdock {

struct Parameter {
  std::string name;
  Type type = Type::kNone;
  std::string written_type;  ///< "SymInt[2]?"
  bool optional = false;
  bool keyword_only = false;
  Alias alias = Alias::kNone;
  std::string alias_set = "a";                    ///< the name in `Tensor(a!)`
  std::optional<std::string> default_value = {};  ///< as it was written

  // What a schema file says beside the signature.
  bool omitted = false;                   ///< the kernel does not get it
  bool adapted = false;                   ///< the shape rule may cast or broadcast it
  bool promotes = false;                  ///< a Scalar that takes part in type promotion
  std::vector<std::string> choices = {};  ///< for a string, which the kernel gets as a position
  bool hidden_share = false;              ///< the result may share it, with no `(a)`
  int written_if = -1;  ///< the position of the bool that makes it written, with no `(a!)`

  bool holds_tensors() const { return type == Type::kTensor || type == Type::kTensorList; }
  bool is_symbolic() const { return written_type.starts_with("SymInt"); }
};

struct Signature {
  std::string space;  ///< "aten"
  std::string function;
  std::string overload;
  std::vector<Parameter> parameters;
  size_t results = 0;
  std::vector<std::string> result_names = {};  ///< each may be empty
  /// One for each result. It stays empty if they are all tensors.
  std::vector<Parameter> other_results = {};
  Alias result_alias = Alias::kNone;
  std::string result_set = "a";

  /// "aten::add.Tensor"
  std::string name() const;
  /// "add_Tensor"
  std::string identifier() const;
  /// In ATen's notation.
  std::string text() const;
  /// The position of the argument that the result shares or is, or -1.
  int aliased() const;
};

/// Throws an Error with no place. A signature with no namespace gets `space`, if that is given.
Signature parse_signature(std::string_view text, std::string_view space = {});

/// The first alternative is None.
using Literal = std::variant<std::monostate, bool, int64_t, double, std::vector<int64_t>,
                             std::string, MemoryFormat>;

/// Throws an Error with no place if the default does not suit the type.
Literal parse_default(const Parameter& parameter);

}  // namespace opdock
