#include "operator_offer.hpp"

#include <opdock/fail.hpp>
#include <opdock/plugin_operators.hpp>
#include <opdock/router.hpp>

#include <algorithm>
#include <set>

#include "table/definition.hpp"

namespace opdock {
namespace {

constinit std::atomic<SchemaInterpreter> schema_interpreter = nullptr;

std::set<std::filesystem::path>& libraries_with_operators() {
  static auto* const libraries = new std::set<std::filesystem::path>;
  return *libraries;
}

template <class T>
bool is_filled(const T* items, size_t count) {
  return count == 0 || (items != nullptr && std::count(items, items + count, nullptr) == 0);
}

}  // namespace

void set_schema_interpreter(SchemaInterpreter interpreter) { schema_interpreter = interpreter; }

const Operator& require_plugin_operator(std::string_view plugin, std::string_view name) {
  if (find_operator(name) == nullptr) Router::current();
  if (const Operator* op = find_operator(name)) return *op;
  fail(ErrorCode::kUnavailable,
       "{} is an operator of the plugin \"{}\", and no open backend defines it; add the plugin to "
       "the config's backends",
       name, plugin);
}

OperatorOffer::~OperatorOffer() {
  for (const Operator* op : defined_) end_definition(*op);
}

void OperatorOffer::offer(const Backend& plugin, const OpdockSchemas& schemas) noexcept try {
  if (!library_.empty()) fail("it calls define_operators twice; give all the files in one call");
  library_ = plugin.library;
  if (libraries_with_operators().contains(library_)) return;
  if (schemas.file_count == 0 || !is_filled(schemas.texts, schemas.file_count) ||
      !is_filled(schemas.file_names, schemas.file_count) ||
      !is_filled(schemas.callers, schemas.caller_count)) {
    fail("its OpdockSchemas is not filled in; use the one that opdock_add_plugin generates");
  }
  const SchemaInterpreter interpret = schema_interpreter;
  if (interpret == nullptr) {
    fail(ErrorCode::kUnsupported, "this program cannot read schemas; link it with opdock::opdock");
  }
  interpret(plugin, schemas, defined_);
} catch (const Error& error) {
  if (!error_) error_ = error;
} catch (const std::exception& error) {
  if (!error_) error_.emplace(ErrorCode::kInternal, error.what());
}

void OperatorOffer::keep() {
  if (!library_.empty()) libraries_with_operators().insert(library_);
  defined_.clear();
}

}  // namespace opdock
