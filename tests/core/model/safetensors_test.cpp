#include <sys/resource.h>
#include <support/tensors.hpp>

#include <csignal>

#include "fixtures.hpp"

namespace opdock::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

class Safetensors : public testing::Test {
 protected:
  NamedTensors read(const std::string& header, const std::string& data) const {
    const std::string length = static_cast<char>(header.size()) + std::string(7, '\0');
    return read_safetensors(folder_.write("made", length + header + data));
  }

  std::string error_for(const std::string& entry) const {
    return error_of([&] { read("{\"a\":" + entry + "}", "\2\0\0\0"s); });
  }

  const UseBackends reference_{backends("reference")};
  ScratchFolder folder_;
  const fs::path file_ = folder_.path() / "t.safetensors";
};

TEST_F(Safetensors, KeepsEveryDTypeAndShape) {
  NamedTensors tensors = {{"scalar", full({}, 2.5)}, {"\"empty\"\n", empty({0, 3})}};
  for (const DType dtype : kDTypes) tensors.emplace(name(dtype), t(to(counting({3, 3}), dtype)));
  write_safetensors(file_, tensors);
  const NamedTensors back = read_safetensors(file_);
  ASSERT_EQ(back.size(), tensors.size());
  for (const auto& [key, tensor] : tensors) EXPECT_TRUE(compare(back.at(key), tensor, 0).agrees);
}

TEST_F(Safetensors, WritesAnAlignedFile) {
  write_safetensors(file_, {{"a", tensor<uint8_t>({7})}, {"b", tensor<int16_t>({1})}});
  EXPECT_EQ(read_file(file_),
            "\x70\0\0\0\0\0\0\0"s
            R"({"b":{"dtype":"I16","shape":[1],"data_offsets":[0,2]},)"
            R"("a":{"dtype":"U8","shape":[1],"data_offsets":[2,3]}}      )"
            "\1\0\7"s);
}

TEST_F(Safetensors, ReadsPastMetadataAndMisalignment) {
  const NamedTensors tensors =
      read(R"({"__metadata__":{"k":"v"},"a":{"dtype":"I32","shape":[1],"data_offsets":[1,5]}})",
           "\0\2\1\0\0"s);
  ASSERT_EQ(tensors.size(), 1);
  EXPECT_THAT(elements(tensors.at("a")), ElementsAre(258));
}

TEST_F(Safetensors, RefusesEntriesThatDoNotFit) {
  for (const auto& [entry, message] : std::map<std::string, std::string>{
           {R"({"dtype":"I32","shape":[2],"data_offsets":[0,8]})", "cut short"},
           {R"({"dtype":"I32","shape":[1],"data_offsets":[-4,0]})", "offsets [-4, 0]"},
           {R"({"dtype":"I32","shape":[2],"data_offsets":[0,4]})", "do not fill sizes [2]"},
           {R"({"dtype":"I32","shape":[-1,-1],"data_offsets":[0,4]})", "negative"},
           {R"({"dtype":"I8","shape":[4294967296,4294967296],"data_offsets":[0,0]})", "too large"},
           {R"({"dtype":"BOOL","shape":[4],"data_offsets":[0,4]})", "neither 0 nor 1"},
           {R"({"dtype":"U16","shape":[2],"data_offsets":[0,4]})", "dtype U16; convert it"},
           {R"({"dtype":"I32","shape":[1]})", "\"a\" has no \"data_offsets\""}}) {
    EXPECT_THAT(error_for(entry), HasSubstr(message));
  }
  EXPECT_ERROR(read_safetensors(fixture("bert.pt2")), "no safetensors file: it is a zip archive");
}

TEST_F(Safetensors, AFailedWriteLeavesTheOldFileAndNoOther) {
  folder_.write(file_.filename(), "old");
  rlimit outer{};
  getrlimit(RLIMIT_FSIZE, &outer);
  const rlimit small{100, outer.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = error_of([&] { write_safetensors(file_, {{"a", counting({99})}}); });
  setrlimit(RLIMIT_FSIZE, &outer);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(error, HasSubstr("t.safetensors: cannot write it: File too large"));
  EXPECT_EQ(read_file(file_), "old");
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder_.path())), 1);
}

TEST_F(Safetensors, WritesThroughALink) {
  fs::create_symlink(folder_.write("target", "old"), file_);
  write_safetensors(file_, {{"a", counting({2})}});
  EXPECT_THAT(elements(read_safetensors(folder_.path() / "target").at("a")), ElementsAre(0, 1));
}

}  // namespace
}  // namespace opdock::test
