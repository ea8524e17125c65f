// Defining operators and registering kernels from C++.
#pragma once

#include <opdock/dispatch_key.hpp>
#include <opdock/handler.hpp>

#include <source_location>
#include <string>

namespace opdock {

/// Where an entry of the table was written. The text is copied.
struct SourceLine {
  constexpr SourceLine(std::string_view in, uint32_t at) : file(in), line(at) {}
  constexpr SourceLine(const std::source_location& place)
      : SourceLine(place.file_name(), place.line()) {}

  std::string_view file;
  uint32_t line;
};

/// An operator, or its name. A name with no namespace is in that of the Library, or else in `aten`.
class OperatorName {
 public:
  OperatorName(const Operator& op) : op_(&op) {}
  template <std::convertible_to<std::string_view> Text>
  OperatorName(const Text& name) : name_(name) {}

  /// Throws if there is none.
  OPDOCK_API const Operator& find(std::string_view space = "aten") const;

 private:
  const Operator* op_ = nullptr;
  std::string_view name_;
};

/// A handle to registrations, which end with it. They hold for every thread, and other threads may
/// call while they start and end. Of two for one operator and key the later wins, until it ends.
// GCC 12 refuses a class that has attributes in both spellings, so this one cannot say OPDOCK_API.
class [[nodiscard, gnu::visibility("default")]] Library {
 public:
  explicit Library(std::string_view space);
  Library(Library&& other) noexcept;
  Library& operator=(Library other) noexcept;
  ~Library();

  using Here = std::source_location;

  /// Defines an operator, from a signature in ATen's notation.
  Library& def(std::string_view signature, SourceLine origin = Here::current()) &;
  /// Throws if the handler is typed and does not fit the signature.
  Library& impl(OperatorName op, DispatchKey key, const Handler& handler,
                SourceLine origin = Here::current()) &;
  /// A boxed handler or a fallthrough for every operator, of any namespace, that has no kernel at
  /// this key.
  Library& fallback(DispatchKey key, const Handler& handler, SourceLine origin = Here::current()) &;

  // On a temporary, these pass the handle on.
  Library def(std::string_view signature, SourceLine origin = Here::current()) && {
    return std::move(def(signature, origin));
  }
  Library impl(OperatorName op, DispatchKey key, const Handler& handler,
               SourceLine origin = Here::current()) && {
    return std::move(impl(op, key, handler, origin));
  }
  Library fallback(DispatchKey key, const Handler& handler,
                   SourceLine origin = Here::current()) && {
    return std::move(fallback(key, handler, origin));
  }

 private:
  struct Owned {
    const Operator* op;  ///< null for a fallback
    uint64_t id;         ///< 0 for a definition
  };

  std::string space_;
  std::vector<Owned> owned_;
};

/// For Opdock's own features, which register from static initializers. It never ends, since calls
/// may come from static destructors.
OPDOCK_API Library& builtin_library();

enum class CppEntry : uint8_t { kNone, kKernel, kFallback, kDecomposition };

/// What of a Library's or a Patch's serves plain calls on this thread's default device in place of
/// a plugin.
OPDOCK_API CppEntry cpp_entry(const Operator& op);

/// What runs at each key for this thread, patches included, and where it was written.
OPDOCK_API std::string dump_table(OperatorName op);
/// The same for every operator.
OPDOCK_API std::string dump_table();

}  // namespace opdock
