#include "runner/messages.hpp"

#include <sys/socket.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cerrno>
#include <cstring>

namespace opdock {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BackendConfig, plugin, optional, options, origin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Config, backends, plugin_paths)

namespace conformance {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, number, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Options, plugin, ops, seed, case_id, shard, thorough, device)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, config, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Refusal, code, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceReport, name, model, limits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedCase, id, dtype, gradient)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Group, name, is_suite, has_kernel, cases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, plugin, plugin_is_oracle, config_file, device, groups,
                                   untestable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, ids, seed, sizes, describe)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LetterValue, name, is_run, least, numbers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Drawing, sizes, call, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, cause, call, arguments)

// Most messages are these, and most of them hold nothing but a verdict.
void to_json(Json& json, const Result& result) {
  json = Json::array({result.outcome.verdict});
  if (result.failed()) json.push_back(result.outcome.failure);
}

void from_json(const Json& json, Result& result) {
  json.at(0).get_to(result.outcome.verdict);
  if (result.failed()) json.at(1).get_to(result.outcome.failure);
}

namespace {

/// A message is this, and then its body in CBOR, which unlike JSON carries any bytes in a string.
struct Header {
  uint32_t size;
  uint32_t kind;
};

template <size_t kind = 0>
Message decode(const Header& header, const Json& body) {
  if constexpr (kind == std::variant_size_v<Message>) {
    throw std::runtime_error("an unknown kind of message");
  } else {
    using Body = std::variant_alternative_t<kind, Message>;
    if (header.kind != kind) return decode<kind + 1>(header, body);
    Body decoded;
    if constexpr (!std::is_empty_v<Body>) body.get_to(decoded);
    return decoded;
  }
}

}  // namespace

Channel::~Channel() { close(socket_); }

void Channel::send(const Message& message) const {
  const auto encode = []<class Body>(const Body& body) {
    Json json;
    if constexpr (!std::is_empty_v<Body>) json = body;
    return json;
  };
  std::string bytes(sizeof(Header), '\0');
  Json::to_cbor(std::visit(encode, message), bytes);
  const Header header{static_cast<uint32_t>(bytes.size() - sizeof(Header)),
                      static_cast<uint32_t>(message.index())};
  std::memcpy(bytes.data(), &header, sizeof header);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(static_cast<size_t>(sent));
  }
}

bool Channel::receive() {
  bytes_.erase(0, std::exchange(taken_, 0));
  char piece[1U << 16U];
  const ssize_t count = read(socket_, piece, sizeof piece);
  if (count > 0) bytes_.append(piece, static_cast<size_t>(count));
  return count > 0 || (count < 0 && errno == EINTR);
}

std::optional<Message> Channel::take() {
  const std::string_view rest = std::string_view(bytes_).substr(taken_);
  Header header{};
  if (rest.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, rest.data(), sizeof header);
  if (rest.size() - sizeof header < header.size) return std::nullopt;
  taken_ += sizeof header + header.size;
  return decode(header, Json::from_cbor(rest.substr(sizeof header, header.size)));
}

}  // namespace conformance
}  // namespace opdock
