#pragma once

#include <bit>
#include <cstdint>

namespace opdock {

/// The features that can see a call before the backend does. The greatest goes first. Composites
/// expand above them all.
enum class Key : uint8_t { kFake, kTracer, kFunctionalize, kSubclass, kMode, kAutograd };

inline constexpr int kKeyCount = static_cast<int>(Key::kAutograd) + 1;

class KeySet {
 public:
  constexpr KeySet() = default;
  constexpr KeySet(Key key) : bits_(static_cast<uint16_t>(1U << static_cast<unsigned>(key))) {}

  /// `key` and every key that goes before it.
  static constexpr KeySet from_the_top_to(Key key) { return of(~(KeySet(key).bits_ - 1U)); }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr Key top() const { return static_cast<Key>(std::bit_width(bits_) - 1); }
  constexpr KeySet operator|(KeySet other) const { return of(bits_ | other.bits_); }
  constexpr KeySet without(KeySet other) const { return of(bits_ & ~unsigned{other.bits_}); }
  constexpr bool operator==(const KeySet&) const = default;

 private:
  static constexpr KeySet of(unsigned bits) {
    KeySet set;
    set.bits_ = static_cast<uint16_t>(bits);
    return set;
  }

  uint16_t bits_ = 0;
};

}  // namespace opdock
