// Each operator's registrations, and the entries that they resolve to.
#pragma once

#include <opdock/patch.hpp>

#include <mutex>

#include "cell.hpp"

namespace opdock {

/// A row has an entry for each key, and this one for `Operator::decompose`.
inline constexpr size_t kDecompositionSlot = kKeyCount;

constexpr size_t slot_of(Key key) { return static_cast<size_t>(key); }

/// A cell, and how to use it, in one word.
class TableEntry {
 public:
  enum Flag : uint8_t {
    kExpands = 1,       ///< a decomposition, which runs with the keys as they are
    kUnlessPlugin = 2,  ///< a fallback, for a backend whose plugin has no kernel
    kPatch = 4,
  };

  TableEntry() = default;
  explicit TableEntry(HandlerCell* cell, unsigned flags = 0)
      : bits_(reinterpret_cast<uintptr_t>(cell) | flags) {}

  HandlerCell* cell() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<HandlerCell*>(bits_ & ~uintptr_t{kExpands | kUnlessPlugin | kPatch});
  }
  bool has(Flag flag) const { return (bits_ & flag) != 0; }
  bool operator==(const TableEntry&) const = default;

 private:
  uintptr_t bits_ = 0;
};

/// The calls that a row serves. A zero stands for any.
struct Place {
  uint16_t device = 0;
  const std::string* backend = nullptr;

  static Place of(const DispatchKey& key) { return {key.device, key.backend}; }
  bool covers(Place call) const {
    return (device == 0 || device == call.device) &&
           (backend == nullptr || backend == call.backend);
  }
  int narrowness() const { return (backend != nullptr ? 2 : 0) + (device != 0 ? 1 : 0); }
  bool operator==(const Place&) const = default;
};

/// Rows are added and never removed, so calls walk them with no lock.
struct Row {
  Place place;
  std::atomic<TableEntry> entries[kKeyCount + 1] = {};
  std::atomic<Row*> next = nullptr;
};

struct Registration {
  uint64_t id;
  DispatchKey key;
  Handler handler;
  std::string origin;
};

/// What precedence picks for one entry.
struct Resolved {
  TableEntry entry = {};
  const Registration* source = nullptr;  ///< null for the generated code
  bool fallback = false;
};

struct OperatorTable {
  explicit OperatorTable(const Operator& of) : op(of) {}

  /// Gives an operator its table, or brings it back after `close`.
  static void open(Operator& op);
  /// Makes every call an error.
  static void close(const Operator& op);
  static OperatorTable& of(const Operator& op) { return *op.table_; }
  static const Operator::Functions& functions(const Operator& op) { return op.functions_; }

  /// Guards all but the atomics, in every table.
  static std::mutex& mutex();

  /// With no operator, a fallback. It returns the id, which is never 0.
  static uint64_t add(const Operator* op, const DispatchKey& key, const Handler& handler,
                      std::string origin);
  static void remove(const Operator* op, uint64_t id);
  /// For when the first device opens, after which every call must find its device.
  static void refresh_all();
  /// Counts a patch that starts or ends.
  void count_patch(int change);

  // These need the mutex.
  Resolved resolve(Place place, size_t slot) const;
  /// The operator's own kernel at the alias kAutograd, or else the fallback.
  Resolved derivative(Place place) const;

  const Row& row(Place call) const {
    const Row* best = &any;
    for (const Row* each = any.next.load(std::memory_order_acquire); each != nullptr;
         each = each->next.load(std::memory_order_acquire)) {
      if (each->place.covers(call) && each->place.narrowness() > best->place.narrowness()) {
        best = each;
      }
    }
    return *best;
  }

  const Operator& op;
  Row any;
  std::atomic<bool> may_expand = false;
  std::atomic<bool> names_backends = false;
  std::atomic<bool> defined = true;
  std::vector<Registration> registrations;
  int patches = 0;

 private:
  Resolved resolve_backend(Place place) const;
  void add_row(Place place);
  void refresh();
  /// With no operator, every table.
  static void refresh_for(const Operator* op);
};

/// The generated code: the plugins' kernel or the view, and the schema's decomposition.
HandlerCell* builtin_kernel();
HandlerCell* builtin_decomposition();

/// The entry for this thread, patches included. The caller must leave its cell, if it has one.
TableEntry enter(const OperatorTable& table, Place call, size_t slot);

/// This thread's innermost patch of an entry, or null.
const Patch::Entry* find_patch(const Operator& op, Place call, size_t slot, TableEntry registered);

/// The adapter of an operator that has no generated function.
void dispatch_boxed(const Operator& op, ListRef<ValueRef> args, Value* results,
                    Operator::Typed typed);

/// Throws unless the handler can serve the operator at this key.
void check_registration(const Operator& op, const DispatchKey& key, const Handler& handler);

/// "file.cpp:12"
std::string describe(const SourceLine& origin);

}  // namespace opdock
