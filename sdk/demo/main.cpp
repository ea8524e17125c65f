// Runs a digit classifier that PyTorch exported on each backend, through the public API alone.
#include <opdock/opdock.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

namespace {

using opdock::Tensor;

constexpr int64_t kDigitsShown = 4;

struct Result {
  Tensor logits;
  double ms_per_batch;
};

/// The model takes a fixed number of images at a time.
Result classify(const opdock::Model& model, const Tensor& images) {
  const int64_t batch = model.inputs()[0].sizes[0];
  const Tensor logits =
      opdock::allocate_tensor({images.size(0), model.outputs()[0].sizes[1]}, opdock::kFloat32);
  std::vector<double> times;
  for (int64_t first = 0; first < images.size(0); first += batch) {
    const auto start = std::chrono::steady_clock::now();
    const Tensor output = model.run(opdock::slice(images, 0, first, first + batch))[0];
    opdock::copy_(opdock::slice(logits, 0, first, first + batch), output);  // waits for a device
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count());
  }
  std::ranges::sort(times);
  return {logits, times[times.size() / 2]};
}

int64_t prediction(const Tensor& logits, int64_t image) {
  const float* row = logits.data<float>() + (image * logits.size(1));
  return std::max_element(row, row + logits.size(1)) - row;
}

double percent_right(const Tensor& logits, const Tensor& labels) {
  double right = 0;
  for (int64_t i = 0; i < labels.numel(); ++i) {
    if (prediction(logits, i) == labels.at(i).to_int()) ++right;
  }
  return 100 * right / static_cast<double>(labels.numel());
}

void show_digits(const Tensor& images, const Tensor& labels, const Tensor& logits) {
  constexpr std::string_view kShades = "  .:+*#@";
  for (int64_t y = 0; y < images.size(2); ++y) {
    std::string line;
    for (int64_t i = 0; i < kDigitsShown; ++i) {
      line += "  ";
      for (int64_t x = 0; x < images.size(3); ++x) {
        line += kShades[images.at({i, 0, y, x}).to_int() * kShades.size() / 256];
      }
    }
    std::puts(line.c_str());
  }
  for (int64_t i = 0; i < kDigitsShown; ++i) {
    std::printf("   a %d, read as %d ", static_cast<int>(labels.at(i).to_int()),
                static_cast<int>(prediction(logits, i)));
  }
  std::puts("\n");
}

/// Null, after saying why, if the plugin cannot load here.
const opdock::Router* try_backend(const std::string& name) {
  try {
    return &opdock::Router::get({.backends = {{name}}});
  } catch (const opdock::Error& error) {
    std::fprintf(stderr, "opdock-demo: leaving out %s: %s\n", name.c_str(), error.what());
    return nullptr;
  }
}

}  // namespace

int main() try {
  const opdock::NamedTensors data =
      opdock::read_safetensors(OPDOCK_DEMO_FOLDER "/digits.safetensors");
  const Tensor& images = data.at("images");
  const Tensor& labels = data.at("labels");

  std::vector<std::pair<std::string, Result>> results;
  int64_t batch = 0;
  for (const opdock::FoundPlugin& plugin : opdock::find_plugins({})) {
    if (const opdock::Router* router = try_backend(plugin.name)) {
      const opdock::UseBackends backends(*router);
      // Loading puts the weights on the backend's device.
      const opdock::Model model = opdock::Model::load(OPDOCK_DEMO_FOLDER "/digits.pt2");
      batch = model.inputs()[0].sizes[0];
      results.emplace_back(plugin.name, classify(model, images));
    }
  }
  if (results.empty()) {
    std::fputs("opdock-demo: no backend loads; build the target opdock_plugins\n", stderr);
    return 2;
  }

  std::printf("A digit classifier from torch.export.save, on %d held-out images:\n\n",
              static_cast<int>(images.size(0)));
  show_digits(images, labels, results.front().second.logits);
  std::printf("%-10s  %8s  %-30s  ms per %d images\n", "backend", "accuracy", "against PyTorch",
              static_cast<int>(batch));
  bool all_agree = true;
  for (const auto& [name, result] : results) {
    const opdock::Agreement agreement = opdock::compare(result.logits, data.at("logits"));
    all_agree = all_agree && agreement.agrees;
    std::printf("%-10s  %7.1f%%  %-8s largest error %.1e  %.2f\n", name.c_str(),
                percent_right(result.logits, labels), agreement.agrees ? "agrees," : "DIFFERS,",
                agreement.error, result.ms_per_batch);
  }
  std::printf("%-10s  %7.1f%%\n", "(PyTorch)", percent_right(data.at("logits"), labels));
  return all_agree ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "opdock-demo: %s\n", error.what());
  return 2;
}
