#include "json.hpp"

#include <nlohmann/json.hpp>

#include "file_kind.hpp"

namespace opdock {

void Json::require(bool holds, std::string_view type) const {
  if (!holds) fail_damaged("\"{}\" should be {}", key_, type);
}

bool Json::is_null() const { return value_->is_null(); }
bool Json::is_text() const { return value_->is_string(); }
bool Json::is_list() const { return value_->is_array(); }

bool Json::is_integer() const {
  if (value_->is_number_unsigned()) return std::in_range<int64_t>(value_->get<uint64_t>());
  return value_->is_number_integer();
}

bool Json::flag() const {
  require(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

int64_t Json::integer() const {
  require(is_integer(), "a 64-bit integer");
  return value_->get<int64_t>();
}

double Json::real() const {
  require(value_->is_number(), "a number");
  return value_->get<double>();
}

const std::string& Json::text() const {
  require(is_text(), "a string");
  return value_->get_ref<const std::string&>();
}

std::vector<Json> Json::items() const {
  require(is_list(), "a list");
  std::vector<Json> items;
  items.reserve(value_->size());
  for (const nlohmann::json& item : *value_) items.push_back({item, key_});
  return items;
}

std::vector<int64_t> Json::integers() const {
  std::vector<int64_t> integers;
  for (const Json& item : items()) integers.push_back(item.integer());
  return integers;
}

std::vector<Json> Json::members() const {
  require(value_->is_object(), "an object");
  std::vector<Json> members;
  members.reserve(value_->size());
  for (auto member = value_->begin(); member != value_->end(); ++member) {
    members.push_back({*member, member.key()});
  }
  return members;
}

std::optional<Json> Json::find(std::string_view key) const {
  require(value_->is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return Json(*found, found.key());
}

Json Json::operator[](std::string_view key) const {
  const std::optional<Json> found = find(key);
  if (!found) fail_damaged("\"{}\" has no \"{}\"", key_, key);
  return *found;
}

Json Json::only() const {
  require(value_->is_object() && value_->size() == 1, "an object with one key");
  return {*value_->begin(), value_->begin().key()};
}

JsonDocument::JsonDocument(std::string_view text, std::string name)
    : name_(std::move(name)),
      root_(std::make_unique<nlohmann::json>(nlohmann::json::parse(text, nullptr, false))) {
  if (root_->is_discarded()) fail_damaged("{} is not valid JSON", name_);
}

JsonDocument::~JsonDocument() = default;

bool JsonDocument::is_valid(std::string_view text) {
  return !nlohmann::json::parse(text, nullptr, false).is_discarded();
}

std::string json_quoted(std::string_view text) try {
  return nlohmann::json(text).dump();
} catch (const nlohmann::json::type_error&) {
  fail("the name {:?} is not UTF-8; rename it", text);
}

}  // namespace opdock
