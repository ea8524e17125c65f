#include <opdock/fail.hpp>
#include <opdock/library.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

#include "definition.hpp"
#include "table.hpp"

namespace opdock {

const std::string* intern_backend_name(std::string_view name) {
  static auto* const mutex = new std::mutex;
  static auto* const names = new std::set<std::string>;
  const std::scoped_lock lock(*mutex);
  return &*names->insert(lower_case(name)).first;
}

std::string describe(const DispatchKey& key) {
  if (key.composite) return "Composite";
  const bool narrowed = key.device != 0 || key.backend != nullptr;
  std::string text(key.key == Key::kBackend && key.device != 0 ? "" : name(key.key));
  if (!narrowed) return text;
  if (key.device == kDLCPU || key.device == kDLCUDA) {
    text += key.device == kDLCPU ? "CPU" : "CUDA";
  } else if (key.device != 0) {
    text += fmt::format("Device{}", key.device);
  }
  return key.backend != nullptr ? fmt::format("{}[{}]", text, *key.backend) : text;
}

std::string describe(const SourceLine& origin) {
  return fmt::format("{}:{}", origin.file, origin.line);
}

void check_registration(const Operator& op, const DispatchKey& key, const Handler& handler) {
  if (key.composite && handler.body().boxed == nullptr) {
    fail("{}: a fallthrough is no decomposition", op.name());
  }
  handler.require_fit(op);
}

const Operator& OperatorName::find(std::string_view space) const {
  if (op_ != nullptr) return *op_;
  const bool qualified = name_.find("::") != std::string_view::npos;
  const std::string full = qualified ? std::string(name_) : fmt::format("{}::{}", space, name_);
  if (const Operator* op = find_operator(full)) return *op;
  std::vector<std::string> names;
  std::vector<std::string> overloads;
  for (const Operator* op : all_operators()) {
    names.emplace_back(op->name());
    if (op->name().starts_with(full + ".")) overloads.emplace_back(op->name());
  }
  if (!overloads.empty()) fail("\"{}\" needs its overload; {}", full, suggest("", overloads));
  fail("unknown operator \"{}\"; {}", full, suggest(full, names));
}

Library::Library(std::string_view space) : space_(space) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (space.empty() || !std::ranges::all_of(space, in_name)) {
    fail("the namespace \"{}\" must be a name of letters, digits and _", space);
  }
}

Library::Library(Library&& other) noexcept
    : space_(std::move(other.space_)), owned_(std::exchange(other.owned_, {})) {}

Library& Library::operator=(Library other) noexcept {
  std::swap(space_, other.space_);
  std::swap(owned_, other.owned_);
  return *this;
}

Library::~Library() {
  for (const Owned& each : owned_ | std::views::reverse) {
    if (each.id == 0) {
      end_definition(*each.op);
    } else {
      OperatorTable::remove(each.op, each.id);
    }
  }
}

Library& Library::def(std::string_view signature, SourceLine origin) & {
  owned_.push_back({&start_definition(space_, signature, describe(origin)), 0});
  return *this;
}

Library& Library::impl(OperatorName op, DispatchKey key, const Handler& handler,
                       SourceLine origin) & {
  const Operator& found = op.find(space_);
  check_registration(found, key, handler);
  owned_.push_back({&found, OperatorTable::add(&found, key, handler, describe(origin))});
  return *this;
}

Library& Library::fallback(DispatchKey key, const Handler& handler, SourceLine origin) & {
  if (key.composite) fail("kComposite has no fallback, since each decomposition is its operator's");
  if (handler.body().signature != nullptr) {
    fail("a fallback serves operators of every signature, so it must be boxed");
  }
  owned_.push_back({nullptr, OperatorTable::add(nullptr, key, handler, describe(origin))});
  return *this;
}

Library& builtin_library() {
  static auto* const instance = new Library("aten");
  return *instance;
}

}  // namespace opdock
