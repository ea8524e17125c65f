// What every kernel must put up with. Each case repeats one plain call of each of the plugin's
// kernels, among those that it gets right otherwise.
#include <opdock/device_calls.hpp>
#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <sys/mman.h>

#include <deque>
#include <future>

#include "run/trial.hpp"
#include "suites/families.hpp"

namespace opdock::conformance {
namespace {

/// A Case that holds its probe.
struct Sample {
  explicit Sample(const Case& of)
      : probe(of.probe),
        plain{of.id, of.subject, of.op, of.written, of.variant, of.dtype, probe, of.rarity} {}

  Probe probe;
  Case plain;
};

std::deque<Sample> sound_samples(const Target& target, uint64_t seed) {
  std::deque<Sample> samples;
  for (const Subject& subject : subjects()) {
    const DTypeSet dtypes = target.dtypes(*find_operator(subject.name));
    bool tried = dtypes.empty();
    if (tried) continue;
    const DType dtype = dtypes.contains(kFloat32) ? kFloat32 : listed(dtypes).back();
    Subject first = subject;
    first.cases = subject.cases.first(std::min<size_t>(subject.cases.size(), 1));
    for_each_case(first, [&](const Case& of) {
      if (tried || of.dtype != dtype || of.probe.name != "small") return;
      tried = true;
      const Case lasting{of.id, subject, of.op, of.written, of.variant, dtype, of.probe, 1};
      if (run_case(target, lasting, {.seed = seed}).verdict == Verdict::kNative) {
        samples.emplace_back(lasting);
      }
    });
  }
  return samples;
}

Outcome run_all(const Target& target, const std::deque<Sample>& samples, uint64_t seed,
                std::string_view setting, size_t first = 0) {
  for (size_t i = 0; i < samples.size(); ++i) {
    Outcome outcome = run_case(target, samples[(first + i) % samples.size()].plain, {.seed = seed});
    if (outcome.verdict != Verdict::kFailed) continue;
    outcome.failure.cause = fmt::format("{}: {}", setting, outcome.failure.cause);
    return outcome;
  }
  return {samples.empty() ? Verdict::kNoCase : Verdict::kNative};
}

/// A launch's arguments, with each tensor described as a later version of the host might.
class Redescribed {
 public:
  struct Newer {
    OpdockTensor tensor;
    uint64_t later_field;
    OpdockStorage storage;
    uint64_t later_storage_field;
  };

  Redescribed(std::span<const OpdockValue> given, const std::function<void(Newer&)>& edit)
      : args_(given.begin(), given.end()) {
    const auto replace = [&](const OpdockTensor*& tensor) {
      if (tensor == nullptr) return;
      Newer& newer =
          tensors_.emplace_back(Newer{*tensor, ~uint64_t{0}, *tensor->storage, ~uint64_t{0}});
      edit(newer);
      tensor = &newer.tensor;
    };
    for (OpdockValue& arg : args_) {
      if (arg.kind == OPDOCK_TENSOR) replace(arg.as.tensor);
      if (arg.kind != OPDOCK_TENSORS) continue;
      const OpdockTensors old = arg.as.tensors;
      auto& list = lists_.emplace_back(old.data, old.data + old.size);
      std::ranges::for_each(list, replace);
      arg.as.tensors.data = list.data();
    }
  }

  std::span<OpdockValue> args() { return args_; }

 private:
  std::vector<OpdockValue> args_;
  std::deque<Newer> tensors_;
  std::deque<std::vector<const OpdockTensor*>> lists_;
};

/// Gives each launch of the plugin to a function.
class Interposer : public Watcher {
 public:
  Interposer(const Target& target, std::function<void(const Launch&)> run)
      : backend_(target.backend()), run_(std::move(run)), use_(*this) {}

  void watch(const Launch& launch) override {
    if (&launch.backend == &backend_) {
      run_(launch);
    } else {
      launch.run();
    }
  }

 private:
  const Backend& backend_;
  std::function<void(const Launch&)> run_;
  UseWatcher use_;
};

Outcome newer_tensors(const Target& target, uint64_t seed) {
  const std::deque<Sample> samples = sound_samples(target, seed);
  const Interposer interposer(target, [](const Launch& launch) {
    constexpr uint32_t kUnknownFlags = 0x7FFF0000;
    Redescribed newer(launch.args, [](Redescribed::Newer& of) {
      of.tensor.struct_size += sizeof of.later_field;
      of.tensor.flags |= kUnknownFlags;
      // The host finds its own record of such a storage by its address.
      if ((of.storage.flags & (OPDOCK_STORAGE_CONSTANT | Storage::kOnDevice)) != 0) return;
      of.tensor.storage = &of.storage;
      of.storage.struct_size += sizeof of.later_storage_field;
      of.storage.flags |= kUnknownFlags;
    });
    // A launch runs on this very array.
    const auto exchange = [&] {
      std::ranges::swap_ranges(newer.args(), std::span(const_cast<OpdockValue*>(launch.args.data()),
                                                       launch.args.size()));
    };
    exchange();
    try {
      launch.run();
    } catch (...) {
      exchange();
      throw;
    }
    exchange();
  });
  return run_all(target, samples, seed, "with larger tensor structs and unknown flags");
}

/// A predicate that reads an element crashes here.
Outcome predicates(const Target& target, uint64_t seed) {
  constexpr size_t kPage = 4096;
  static void* const forbidden =
      mmap(nullptr, 256 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::deque<Sample> samples;
  for (const Sample& sample : sound_samples(target, seed)) {
    if (target.backend().kernel(sample.plain.op)->accepts != nullptr)
      samples.emplace_back(sample.plain);
  }
  const Interposer interposer(target, [&](const Launch& launch) {
    const Kernel& kernel = *launch.backend.kernel(launch.op);
    Redescribed blind(launch.args, [&](Redescribed::Newer& of) {
      if (!target.device().is_host()) return;
      const uintptr_t within_page = reinterpret_cast<uintptr_t>(of.tensor.dl.data) % kPage;
      of.tensor.dl.data = static_cast<std::byte*>(forbidden) + within_page;
    });
    const auto ask = [&] {
      if (!target.device().is_host()) return device::accepts(kernel, target.device(), blind.args());
      OpdockCall call = kernel.call;
      const bool accepted = kernel.accepts(&call, blind.args().data(), blind.args().size());
      finish_call(call, nullptr);
      return accepted;
    };
    if (kernel.accepts != nullptr) {
      const bool first = ask();
      if (ask() != first) fail("`accepts` gave two answers for one call; it must keep no count");
    }
    launch.run();
  });
  return run_all(target, samples, seed, "with its predicate asked again");
}

Outcome concurrent_calls(const Target& target, uint64_t seed) {
  constexpr size_t kThreads = 4;
  const std::deque<Sample> samples = sound_samples(target, seed);
  std::vector<std::future<Outcome>> threads;
  threads.reserve(kThreads);
  for (size_t i = 0; i < kThreads; ++i) {
    threads.push_back(std::async(std::launch::async, [&, i] {
      return run_all(target, samples, seed, "with other kernels running on other threads",
                     i * samples.size() / kThreads);
    }));
  }
  Outcome outcome{Verdict::kNative};
  for (std::future<Outcome>& thread : threads) {
    if (outcome.passed()) outcome = thread.get();
  }
  return outcome;
}

}  // namespace

void add_call_cases(std::vector<SuiteCase>& cases) {
  cases.push_back({"abi/newer-tensors", newer_tensors});
  cases.push_back({"abi/predicates", predicates});
  cases.push_back({"abi/concurrent-calls", concurrent_calls});
}

}  // namespace opdock::conformance
