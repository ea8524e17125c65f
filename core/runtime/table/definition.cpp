#include "definition.hpp"

#include <opdock/fail.hpp>
#include <opdock/owned_schema.hpp>

#include <map>

#include "../registry.hpp"
#include "table.hpp"

namespace opdock {
namespace {

struct Definition {
  Definition(const Signature& signature, const std::string& origin) : owned(signature, origin) {}

  OwnedSchema owned;
  Operator op{owned.schema};
};

}  // namespace

const Operator& start_definition(std::string_view space, std::string_view signature,
                                 const std::string& origin) {
  static auto* const mutex = new std::mutex;
  static auto* const definitions = new std::map<std::string, Definition>;
  Signature parsed;
  try {
    parsed = parse_signature(signature, space);
  } catch (const Error& error) {
    fail("{}: {}", origin, error.what());
  }
  if (parsed.space != space) {
    fail("{}: {} is outside the library's namespace, {}", origin, parsed.name(), space);
  }
  const std::scoped_lock lock(*mutex);
  Operator& op = definitions->try_emplace(parsed.text() + origin, parsed, origin).first->second.op;
  op.define({dispatch_boxed});
  return op;
}

void end_definition(const Operator& op) {
  OperatorTable::close(op);
  forget_operator(op);
}

}  // namespace opdock
