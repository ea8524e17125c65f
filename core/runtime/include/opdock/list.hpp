#pragma once

#include <opdock/abi/values.h>
#include <opdock/export.hpp>

#include <concepts>
#include <initializer_list>
#include <optional>
#include <utility>

namespace opdock {

/// A borrowed list, for parameters: it accepts `{1, 2}`, a single item or any contiguous container.
template <class T>
class ListRef {
 public:
  constexpr ListRef() = default;
  constexpr ListRef(const T* data, size_t size) : data_(data), size_(size) {}
  constexpr ListRef(const T& item) : ListRef(&item, 1) {}
  constexpr ListRef(std::initializer_list<T> items) : ListRef(items.begin(), items.size()) {}
  template <class Container>
    requires requires(const Container& c) {
      { c.data() } -> std::convertible_to<const T*>;
    }
  constexpr ListRef(const Container& items) : ListRef(items.data(), items.size()) {}

  constexpr const T* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T* begin() const { return data_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr const T& operator[](size_t i) const { return data_[i]; }
  constexpr const T& back() const { return data_[size_ - 1]; }
  constexpr ListRef first(size_t count) const { return {data_, count}; }
  constexpr ListRef last(size_t count) const { return {end() - count, count}; }

  friend constexpr bool operator==(ListRef a, ListRef b) {
    if (a.size_ != b.size_) return false;
    for (size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

using IntList = ListRef<int64_t>;

/// An `int[]?` parameter. Unlike a plain optional, it accepts `1` and `{1, 2}`.
class OptionalIntList : public std::optional<IntList> {
 public:
  constexpr OptionalIntList() = default;
  constexpr OptionalIntList(std::nullopt_t /*none*/) {}
  constexpr OptionalIntList(const int64_t& item) : optional(IntList(item)) {}
  constexpr OptionalIntList(std::initializer_list<int64_t> items) : optional(IntList(items)) {}
  template <class Container>
    requires requires(const Container& c) { c.data(); }
  constexpr OptionalIntList(const Container& items) : optional(IntList(items)) {}
};

inline constexpr size_t kMaxRank = OPDOCK_MAX_RANK;

[[noreturn, gnu::cold]] OPDOCK_API void fail_rank(size_t rank);

/// One number for each dimension of a tensor, with no allocation. `Int` is int64_t, or a symbolic
/// size in a shape rule.
template <class Int>
class BasicDims {
 public:
  // Items past the size stay uninitialised and are not copied: a shape rule makes several of these
  // in a call that takes a few nanoseconds.
  BasicDims() {}
  BasicDims(size_t size, const Int& value) { resize(size, value); }
  BasicDims(ListRef<Int> items) { append(items); }
  BasicDims(std::initializer_list<Int> items) { append(items); }
  BasicDims(const BasicDims& other) { append(other); }
  BasicDims& operator=(const BasicDims& other) {
    if (this != &other) {
      size_ = 0;
      append(other);
    }
    return *this;
  }

  void push_back(const Int& item) {
    if (size_ == kMaxRank) fail_rank(size_ + 1);
    items_[size_++] = item;
  }
  void append(ListRef<Int> items) {
    const size_t size = size_;
    if (size + items.size() > kMaxRank) fail_rank(size + items.size());
    for (size_t i = 0; i < items.size(); ++i) items_[size + i] = items[i];
    size_ = static_cast<uint32_t>(size + items.size());
  }
  void resize(size_t size, const Int& value = 0) {
    if (size > kMaxRank) fail_rank(size);
    for (size_t i = size_; i < size; ++i) items_[i] = value;
    size_ = static_cast<uint32_t>(size);
  }
  void insert(size_t at, const Int& item) {
    push_back(item);
    for (size_t i = size() - 1; i > at; --i) std::swap(items_[i], items_[i - 1]);
  }
  void erase(size_t at) {
    for (size_t i = at + 1; i < size_; ++i) items_[i - 1] = items_[i];
    --size_;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Int* data() { return items_; }
  const Int* data() const { return items_; }
  Int* begin() { return items_; }
  Int* end() { return items_ + size_; }
  const Int* begin() const { return items_; }
  const Int* end() const { return items_ + size_; }
  Int& operator[](size_t i) { return items_[i]; }
  const Int& operator[](size_t i) const { return items_[i]; }
  Int& back() { return items_[size_ - 1]; }
  ListRef<Int> list() const { return {items_, size_}; }

 private:
  uint32_t size_ = 0;
  Int items_[kMaxRank];
};

using Dims = BasicDims<int64_t>;

}  // namespace opdock
