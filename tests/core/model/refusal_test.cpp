// Files that are no model, are damaged, or need what Opdock lacks.
#include <support/tensors.hpp>

#include <functional>
#include <random>

#include "fixtures.hpp"

namespace opdock::test {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

class Refuses : public testing::Test {
 protected:
  std::string error_for(std::string_view bytes) const {
    return error_of([&] { Model::load(folder_.write("m.pt2", bytes)); });
  }
  std::string error_for(const Entries& entries) const { return error_for(zipped(entries)); }

  static Entries without(const std::string& entry) {
    Entries entries = entries_of("weights.pt2");
    std::erase_if(entries, [&](const auto& item) { return item.first.starts_with(entry); });
    return entries;
  }

  ScratchFolder folder_;
};

TEST_F(Refuses, EachFeatureByName) {
  for (const auto& [name, message] : std::map<std::string, std::string>{
           {"dynamic", "dynamic shapes; export it without dynamic_shapes"},
           {"data_dependent", "depend on the data"},
           {"cond", "control flow (higher_order::cond)"},
           {"autocast", "autocast; export outside torch.autocast"},
           {"training", "training mode; call model.eval()"},
           {"training_core", "training mode; call model.eval()"},
           {"complex", "the dtype complex64"},
           {"meta", "\"weight\" has no data, as on the meta device"},
           {"missing", "3 missing operators: aten::i0, aten::lgamma, aten::special_zeta;"}}) {
    EXPECT_ERROR(Model::load(fixture(name + ".pt2")), message);
  }
}

TEST_F(Refuses, OperatorsOfInnerGraphsAndFeaturesInOneError) {
  EXPECT_THAT(error_for(edited("cond.pt2", kProgram, "aten.cos.default", "mylib.foo.default")),
              testing::AllOf(HasSubstr("control flow"), HasSubstr("operator: mylib::foo;")));
}

TEST_F(Refuses, OtherKindsOfFile) {
  EXPECT_ERROR(Model::load(folder_.path() / "absent.pt2"), "absent.pt2: cannot open it: No such");
  EXPECT_ERROR(Model::load(folder_.path()), "it is a folder");
  EXPECT_ERROR(Model::load(fixture("bert.in.safetensors")), "it is a safetensors file");
  EXPECT_THAT(error_for(""s), HasSubstr("the file is empty"));
  EXPECT_THAT(error_for("some text"s), HasSubstr("no .pt2 model: it is of an unknown kind"));
  EXPECT_THAT(error_for("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"s), HasSubstr("an old torch.save"));
  EXPECT_THAT(error_for("version https://git-lfs.github.com"s), HasSubstr("git lfs pull"));
  EXPECT_THAT(error_for(Entries{{"a.npy", "1"}}), HasSubstr("some other zip archive"));
  EXPECT_THAT(error_for(Entries{{"data.pkl", "1"}}), HasSubstr("a pickle from torch.save"));
  EXPECT_THAT(error_for(Entries{{"data.pkl", "1"}, {"constants.pkl", "1"}}),
              HasSubstr("TorchScript"));
}

TEST_F(Refuses, OtherLayouts) {
  EXPECT_THAT(error_for(zipped({{"serialized_exported_program.json", "{}"}}, {.root = ""})),
              HasSubstr("PyTorch 2.7 or older"));
  Entries old = without("data/");
  old["data/weights/model.pt"] = "1";
  EXPECT_THAT(error_for(old), HasSubstr("PyTorch 2.8, which pickles its weights; export it again"));
  Entries no_graph = without("models/");
  EXPECT_THAT(error_for(no_graph), HasSubstr("the export is incomplete"));
  no_graph["data/aotinductor/model/a.so"] = "1";
  EXPECT_THAT(error_for(no_graph), HasSubstr("AOTInductor"));
  EXPECT_THAT(error_for(edited("pair.pt2", "byteorder", "little", "big")), HasSubstr("big-endian"));
  EXPECT_THAT(error_for(edited("pair.pt2", kProgram, "\"major\": 8", "\"major\": 9")),
              HasSubstr("version 9 of PyTorch's export schema"));
}

TEST_F(Refuses, WeightsThatArePickledMissingOrOutOfBounds) {
  EXPECT_THAT(error_for(edited("weights.pt2", kWeightTable, "pickle\": false", "pickle\": true")),
              HasSubstr("is pickled"));
  EXPECT_THAT(error_for(without("data/weights/weight_0")), HasSubstr("has no entry"));
  EXPECT_THAT(error_for(edited("weights.pt2", kWeightTable, "offset\": {\"as_int\": 8}",
                               "offset\": {\"as_int\": 32}")),
              HasSubstr("damaged: in the weight \"sliced\""));
}

TEST_F(Refuses, AProgramThatFailsItsChecksum) {
  std::string bytes = read_file(fixture("state.pt2"));
  bytes.replace(bytes.find("aten.mul_"), 9, "aten.div_");
  EXPECT_THAT(error_for(bytes), HasSubstr("model.json does not match its checksum"));
}

// The sample inputs are a zip of their own, so some cuts leave a file that ends like a whole one.
TEST_F(Refuses, AModelThatIsCutAnywhere) {
  const std::string bytes = read_file(fixture("state.pt2"));
  const std::filesystem::path file = folder_.write("cut.pt2", bytes);
  for (size_t size = bytes.size() - 1; size >= 4; --size) {
    std::filesystem::resize_file(file, size);
    ASSERT_THAT(error_of([&] { Model::load(file); }), HasSubstr("the file is damaged")) << size;
  }
}

class Damage : public Refuses {
 protected:
  /// Changes a bit, a byte or a digit.
  std::string damaged(std::string bytes) {
    size_t at = random_() % bytes.size();
    switch (random_() % 3) {
      case 0:
        bytes[at] = static_cast<char>(bytes[at] ^ (1 << (random_() % 8)));
        break;
      case 1:
        bytes[at] = static_cast<char>(random_());
        break;
      default:
        at = std::min(bytes.find_first_of("0123456789", at), bytes.size() - 1);
        bytes[at] = static_cast<char>('0' + (random_() % 10));
    }
    return bytes;
  }

  /// Any outcome but an Error or a result fails the test, and both must occur.
  void survive(int trials, const std::function<std::string()>& make,
               void (*use)(const std::filesystem::path&)) {
    const UseBackends reference(backends("reference"));
    const Warnings ignored;
    int refused = 0;
    for (int i = 0; i < trials; ++i) {
      const std::filesystem::path file = folder_.write("damaged", make());
      try {
        use(file);
      } catch (const Error&) {
        ++refused;
      }
      std::filesystem::remove(file);
    }
    EXPECT_THAT(refused, testing::AllOf(testing::Gt(0), testing::Lt(trials)));
  }

  static void load_and_run(const std::filesystem::path& file) {
    const Model model = Model::load(file);
    model.run(random_inputs(model));
  }

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): failures must repeat
};

TEST_F(Damage, ToTheArchiveNeverCrashes) {
  for (const char* name : {"state.pt2", "weights_core.pt2"}) {
    const std::string bytes = read_file(fixture(name));
    survive(1000, [&] { return damaged(bytes); }, load_and_run);
  }
}

// These have the right checksums, so the damage reaches the importer and the operators.
TEST_F(Damage, ToTheJsonNeverCrashes) {
  for (const auto& [name, entry] : {std::pair{"weights.pt2", kWeightTable},
                                    {"state_core.pt2", kProgram},
                                    {"signature.pt2", kProgram},
                                    {"literals.pt2", kProgram},
                                    {"modes.pt2", kProgram},
                                    {"bert.pt2", kProgram}}) {
    Entries entries = entries_of(name);
    const std::string json = entries.at(entry);
    const auto make = [&] {
      entries[entry] = damaged(json);
      return zipped(entries);
    };
    survive(250, make, load_and_run);
  }
}

TEST_F(Damage, ToATensorFileNeverCrashes) {
  const std::string bytes = read_file(fixture("weights.out.safetensors"));
  survive(
      2000, [&] { return damaged(bytes); },
      [](const std::filesystem::path& file) { read_safetensors(file); });
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_THAT(error_of([&] { read_safetensors(folder_.write("cut", bytes.substr(0, size))); }),
                HasSubstr(size > 8 ? "cut short" : "cut: "));
  }
}

}  // namespace
}  // namespace opdock::test
