#include <opdock/ops.hpp>
#include <opdock/random.hpp>
#include <opdock/thread_state.hpp>

namespace opdock {

Generator::Generator(const Generator& other) {
  const std::scoped_lock lock(other.mutex_);
  key_ = other.key_;
  counter_ = other.counter_;
}

Generator& Generator::current() {
  static constinit Generator process;
  return thread_state.generator != nullptr ? *thread_state.generator : process;
}

void Generator::seed(uint64_t key) {
  const std::scoped_lock lock(mutex_);
  key_ = key;
  counter_ = 0;
}

Tensor Generator::draw(SymIntList size) {
  if (size.is_symbolic() || active_keys({}).has(Key::kFake)) return core::random_bits(size, 0, 0);
  uint64_t count = 1;
  for (const int64_t length : size.bits()) count *= static_cast<uint64_t>(length);
  std::unique_lock lock(mutex_);
  const uint64_t key = key_;
  const uint64_t counter = std::exchange(counter_, counter_ + ((count + 3) / 4));
  lock.unlock();
  return core::random_bits(size, static_cast<int64_t>(key), static_cast<int64_t>(counter));
}

void manual_seed(uint64_t seed) { Generator::current().seed(seed); }

ForkedRandom::ForkedRandom()
    : copy_(Generator::current()), outer_(std::exchange(thread_state.generator, &copy_)) {}

ForkedRandom::~ForkedRandom() { thread_state.generator = outer_; }

}  // namespace opdock
