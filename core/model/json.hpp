// Checked reading of JSON. Only json.cpp pays for compiling the JSON library.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace opdock {

/// A value within a JsonDocument, which must outlive it. An accessor that finds another type, or no
/// such key, throws an Error that calls the file damaged.
class Json {
 public:
  bool is_null() const;
  bool is_text() const;
  bool is_integer() const;
  bool is_list() const;

  bool flag() const;
  int64_t integer() const;
  double real() const;
  const std::string& text() const;
  std::vector<Json> items() const;
  std::vector<int64_t> integers() const;
  /// An object's values, sorted by key.
  std::vector<Json> members() const;

  Json operator[](std::string_view key) const;
  /// Empty if the key is absent or its value is null.
  std::optional<Json> find(std::string_view key) const;
  /// The value of an object with one key, which is how PyTorch writes a union.
  Json only() const;

  /// The key that this value, or the list that it is in, lies under.
  std::string_view key() const { return key_; }

 private:
  friend class JsonDocument;
  Json(const nlohmann::json& value, std::string_view key) : value_(&value), key_(key) {}

  void require(bool holds, std::string_view type) const;

  const nlohmann::json* value_;
  std::string_view key_;
};

class JsonDocument {
 public:
  /// `name` is for messages.
  JsonDocument(std::string_view text, std::string name);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument();

  static bool is_valid(std::string_view text);

  Json root() const { return {*root_, name_}; }

 private:
  std::string name_;
  std::unique_ptr<const nlohmann::json> root_;
};

/// A JSON string, with its quotes.
std::string json_quoted(std::string_view text);

}  // namespace opdock
