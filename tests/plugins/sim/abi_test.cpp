// sim under a host that breaks the rules. Tests of the real host rely on it to notice.
#include <opdock/abi/device.h>
#include <opdock/kernels.h>

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct OpdockError {
  std::string text;
};

struct OpdockRegistrar {
  std::map<std::string, std::string> options;
  std::map<std::string, OpdockKernel> kernels = {};
};

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Empty for success.
std::string text_of(OpdockStatus status) {
  return status == nullptr ? "" : std::unique_ptr<OpdockError>(status)->text;
}

OpdockHost make_host() {
  OpdockHost host{};
  host.struct_size = sizeof host;
  host.abi_min = host.abi_max = OPDOCK_ABI_VERSION;
  host.error = [](int32_t, const char* message) { return new OpdockError{message}; };
  host.log = [](int32_t, const char* message) { ADD_FAILURE() << message; };
  host.option = [](OpdockRegistrar* registrar, const char* name) {
    const auto found = registrar->options.find(name);
    return found == registrar->options.end() ? nullptr : found->second.c_str();
  };
  host.add_kernel = [](OpdockRegistrar* registrar, const OpdockKernel* kernel) {
    registrar->kernels[kernel->signature->op] = *kernel;
  };
  host.operator_name = [](OpdockCall*) { return "outer"; };
  host.late_error = [](const char* name, int32_t, const char* message) {
    return new OpdockError{std::string(name) + ": " + message};
  };
  return host;
}

struct Operand {
  void* handle;
  std::vector<int64_t> sizes = {4};
  std::vector<int64_t> strides = {1};
  uint64_t offset = 0;
  DLDataType dtype = {kDLInt, 32, 1};
  DLDeviceType memory = kDLExtDev;
};

OpdockTensor tensor_of(Operand& operand) {
  int64_t numel = 1;
  for (const int64_t size : operand.sizes) numel *= size;
  const auto rank = static_cast<int32_t>(operand.sizes.size());
  const DLTensor dl{operand.handle,       {operand.memory, 0},    rank,          operand.dtype,
                    operand.sizes.data(), operand.strides.data(), operand.offset};
  return {sizeof(OpdockTensor), 0, dl, numel, nullptr};
}

using Four = std::array<int32_t, 4>;

/// A backend, with one stream on device 0.
class Sim {
 public:
  explicit Sim(std::map<std::string, std::string> options = {}) : registrar_{std::move(options)} {
    void* entry = dlsym(dlopen(SIM_PLUGIN, RTLD_NOW), "opdock_plugin_entry");
    plugin_ = reinterpret_cast<decltype(&opdock_plugin_entry)>(entry)(&host_);
    EXPECT_EQ(text_of(plugin_->open(&host_, &registrar_, &state)), "");
    devices = static_cast<const OpdockDevices*>(plugin_->extension(state, OPDOCK_DEVICE_EXTENSION));
    EXPECT_EQ(text_of(devices->create_stream(state, 0, &stream)), "");
  }
  Sim(const Sim&) = delete;
  Sim& operator=(const Sim&) = delete;
  ~Sim() {
    devices->destroy_stream(state, stream);
    plugin_->close(state);
  }

  void* allocate(int32_t device = 0) const {
    void* handle = nullptr;
    EXPECT_EQ(text_of(devices->allocate(state, device, sizeof(Four), &handle)), "");
    return handle;
  }
  void* upload(const Four& values) const {
    void* handle = allocate();
    EXPECT_EQ(text_of(devices->upload(state, 0, stream, handle, 0, &values, sizeof values)), "");
    return handle;
  }
  std::string download(void* handle, Four& to, uint64_t offset = 0) const {
    return text_of(devices->download(state, 0, stream, handle, offset, &to, sizeof to));
  }
  std::string synchronize() const { return text_of(devices->synchronize_stream(state, stream)); }

  /// Copies into a new contiguous tensor.
  std::string copy(Operand from) {
    Operand to{allocate(), from.sizes, std::vector<int64_t>(from.sizes.size(), 1)};
    const OpdockTensor src = tensor_of(from);
    const OpdockTensor out = tensor_of(to);
    return run<opdock_aten_copy_kernel>("aten::copy", &src, &out);
  }
  std::string gather(Operand from, Operand positions) {
    Operand to{allocate()};
    const OpdockTensor self = tensor_of(from);
    const OpdockTensor index = tensor_of(positions);
    const OpdockTensor out = tensor_of(to);
    return run<opdock_aten_gather_kernel>("aten::gather", &self, 0, &index, &out);
  }

  void* state = nullptr;
  const OpdockDevices* devices = nullptr;
  void* stream = nullptr;

 private:
  template <class Kernel, class... Args>
  std::string run(const char* op, Args... args) {
    const OpdockKernel& kernel = registrar_.kernels.at(op);
    OpdockCall call{sizeof call, 0, &host_, state, kernel.data, stream, nullptr};
    return text_of(reinterpret_cast<Kernel>(kernel.typed)(&call, args...));
  }

  OpdockHost host_ = make_host();
  OpdockRegistrar registrar_;
  const OpdockPlugin* plugin_ = nullptr;
};

using Options = std::map<std::string, std::string>;
const Options kLazy = {{"lazy", "true"}};

TEST(SimAbi, ReadingThroughAHandleCrashes) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Sim sim;
  EXPECT_DEATH(*static_cast<volatile char*>(sim.allocate()) = 0, "");
}

TEST(SimAbi, AHandleMustBeLiveWholeAndOfTheDevice) {
  Sim sim;
  void* stale = sim.allocate();
  sim.devices->free(sim.state, 0, stale);
  void* handle = sim.allocate();
  EXPECT_EQ(sim.copy({handle}), "");
  EXPECT_THAT(sim.copy({stale}), HasSubstr("not the handle of a live buffer"));
  EXPECT_THAT(sim.copy({static_cast<char*>(handle) + 1}), HasSubstr("not the handle"));
  EXPECT_THAT(sim.copy({Sim().allocate()}), HasSubstr("not the handle"));
  EXPECT_EQ(sim.copy({sim.allocate(1)}), "a buffer of device 1 was given to device 0");
}

TEST(SimAbi, EveryAccessIsInsideItsBuffer) {
  Sim sim;
  void* handle = sim.upload({0, 1, 4, 2});
  Four to{};
  EXPECT_THAT(sim.download(handle, to, 1), HasSubstr("do not fit"));
  EXPECT_THAT(sim.copy({handle, {2}, {4}}), HasSubstr("do not fit"));
  EXPECT_THAT(sim.copy({handle, {4}, {1}, 4}), HasSubstr("do not fit"));
  EXPECT_EQ(sim.gather({handle}, {handle}), "");
  EXPECT_EQ(sim.synchronize(), "outer: index 4 is out of range for dimension 0, of size 4");
  EXPECT_EQ(sim.synchronize(), "");
}

TEST(SimAbi, ACallOverADeclaredLimitIsRefused) {
  Sim sim({{"narrow", "true"}, {"max_rank", "2"}, {"alignment", "8"}, {"max_buffer", "16"}});
  void* handle = sim.allocate();
  EXPECT_EQ(sim.copy({handle, {2}, {1}, 8}), "");
  EXPECT_THAT(sim.copy({handle, {2}, {1}, 4}), HasSubstr("a multiple of 8"));
  EXPECT_THAT(sim.copy({handle, {2}, {2}}), HasSubstr("not contiguous"));
  EXPECT_THAT(sim.copy({handle, {1, 1, 1}, {1, 1, 1}}), HasSubstr("3 dimensions"));
  EXPECT_THAT(sim.copy({handle, {1}, {1}, 0, {kDLInt, 64, 1}}), HasSubstr("no dtype"));
  EXPECT_THAT(sim.copy({handle, {1}, {1}, 0, {kDLFloat, 64, 1}}), HasSubstr("no dtype"));
  EXPECT_THAT(text_of(sim.devices->allocate(sim.state, 0, 17, &handle)), HasSubstr("limit of 16"));
}

TEST(SimAbi, HostMemoryIsOnlyForNumbers) {
  Four values{};
  const Operand number{.handle = &values, .strides = {0}, .memory = kDLCPU};
  EXPECT_EQ(Sim().copy(number), "");
  EXPECT_EQ(Sim().copy({.handle = &values, .memory = kDLCPU}), "a tensor is in host memory");
  EXPECT_EQ(Sim(Options{{"host_numbers", "false"}}).copy(number), "a tensor is in host memory");
}

TEST(SimAbi, LazyWorkRunsOnlyWhenItIsAwaited) {
  const Sim sim(kLazy);
  Four to{};
  EXPECT_EQ(sim.download(sim.upload({1, 2, 3, 4}), to), "");
  EXPECT_THAT(to, ElementsAre(0, 0, 0, 0));
  EXPECT_EQ(sim.synchronize(), "");
  EXPECT_THAT(to, ElementsAre(1, 2, 3, 4));
}

TEST(SimAbi, StreamsAreOrderedOnlyByEvents) {
  const Sim sim(kLazy);
  const OpdockDevices& devices = *sim.devices;
  void* handle = sim.upload({1, 2, 3, 4});
  void* other = nullptr;
  ASSERT_EQ(text_of(devices.create_stream(sim.state, 0, &other)), "");
  const auto read_on_other = [&] {
    Four to{};
    EXPECT_EQ(text_of(devices.download(sim.state, 0, other, handle, 0, &to, sizeof to)), "");
    EXPECT_EQ(text_of(devices.synchronize_stream(sim.state, other)), "");
    return to;
  };
  EXPECT_THAT(read_on_other(), ElementsAre(-1, -1, -1, -1));

  void* event = nullptr;
  ASSERT_EQ(text_of(devices.record_event(sim.state, sim.stream, &event)), "");
  EXPECT_EQ(text_of(devices.wait_event(sim.state, other, event)), "");
  devices.destroy_event(sim.state, event);
  EXPECT_THAT(read_on_other(), ElementsAre(1, 2, 3, 4));
  devices.destroy_stream(sim.state, other);
}

TEST(SimAbi, FreeingUnderQueuedWorkIsAnError) {
  const Sim sim(kLazy);
  sim.devices->free(sim.state, 0, sim.upload({}));
  EXPECT_EQ(sim.synchronize(), "a buffer was freed before the work on it was done");
}

TEST(SimAbi, TheChosenAllocationAndCopyFailOnce) {
  const Sim sim(Options{{"fail_allocation", "2"}, {"fail_copy", "2"}, {"delay_us", "100"}});
  void* handle = sim.upload({1, 2, 3, 4});
  void* unused = nullptr;
  EXPECT_THAT(text_of(sim.devices->allocate(sim.state, 0, 1, &unused)), HasSubstr("allocation 2"));
  EXPECT_NE(sim.allocate(), nullptr);
  Four to{};
  for (const char* error : {"a copy failed, as fail_copy asks", ""}) {
    EXPECT_EQ(sim.download(handle, to), "");
    EXPECT_EQ(sim.synchronize(), error);
  }
  EXPECT_THAT(to, ElementsAre(1, 2, 3, 4));
}

}  // namespace
