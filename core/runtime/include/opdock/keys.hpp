#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace opdock {

/// The stops on a call's way to its kernel. The greatest goes first, and composites expand above
/// them all. kBackend is on only for an operator that a Library or a Patch has taken over there,
/// and for all once a device has opened.
enum class Key : uint8_t { kBackend, kFake, kTracer, kFunctionalize, kSubclass, kMode, kAutograd };

inline constexpr int kKeyCount = static_cast<int>(Key::kAutograd) + 1;

constexpr std::string_view name(Key key) {
  constexpr std::string_view kNames[] = {"Backend",  "Fake", "Tracer",  "Functionalize",
                                         "Subclass", "Mode", "Autograd"};
  return kNames[static_cast<size_t>(key)];
}

class KeySet {
 public:
  constexpr KeySet() = default;
  constexpr KeySet(Key key) : bits_(static_cast<uint8_t>(1U << static_cast<unsigned>(key))) {}

  /// `key` and every key that goes before it.
  static constexpr KeySet from_the_top_to(Key key) { return of(~(KeySet(key).bits_ - 1U)); }
  /// The keys that go before `key`.
  static constexpr KeySet above(Key key) { return from_the_top_to(key).without(key); }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool has(Key key) const { return (bits_ & KeySet(key).bits_) != 0; }
  constexpr Key top() const { return static_cast<Key>(std::bit_width(bits_) - 1); }
  constexpr KeySet operator|(KeySet other) const { return of(bits_ | other.bits_); }
  constexpr KeySet operator&(KeySet other) const { return of(bits_ & other.bits_); }
  constexpr KeySet without(KeySet other) const { return of(bits_ & ~unsigned{other.bits_}); }
  constexpr bool operator==(const KeySet&) const = default;

 private:
  static constexpr KeySet of(unsigned bits) {
    KeySet set;
    set.bits_ = static_cast<uint8_t>(bits);
    return set;
  }

  uint8_t bits_ = 0;
};

constexpr KeySet operator|(Key a, Key b) { return KeySet(a) | b; }

}  // namespace opdock
