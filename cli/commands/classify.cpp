#include "cli/commands/classify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <span>
#include <stdexcept>
#include <system_error>
#include <utility>
#include <vector>

#include "cli/classify/labels.hpp"
#include "cli/classify/model_choice.hpp"
#include "cli/paths.hpp"
#include "common/backend.hpp"
#include "common/io/files.hpp"
#include "common/io/jpeg.hpp"
#include "common/io/npy.hpp"
#include "common/io/png.hpp"
#include "common/io/read_array.hpp"
#include "nn/checkpoint.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;
using Labels = std::vector<std::string>;

bool are_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

bool is_photograph(const fs::path& path) {
  const std::string start = read_part(path, 0, png_magic.size());
  return start.starts_with(png_magic) || start.starts_with(jpeg_magic);
}

/// Throws BadInput unless a network can take the tensor as it is.
Array as_batch(Array tensor, const std::string& name) {
  const std::string given = describe_extents(tensor.shape);
  if (tensor.shape.size() == 3) tensor.shape.insert(tensor.shape.begin(), 1);
  if (tensor.is_uint8)
    throw BadInput(name + " holds pixels, not a prepared tensor of floats; save it as a PNG");
  if (tensor.shape.size() != 4 || tensor.shape[1] != colours || tensor.values.empty())
    throw BadInput(name + " is " + given + "; a prepared tensor is 3xHxW or Nx3xHxW");
  if (!are_finite(tensor.values)) throw BadInput(name + " holds an Inf or a NaN");
  return tensor;
}

/// Throws BadInput, before the work is done, if a result cannot be saved.
void check_outputs(const ClassifyOptions& options) {
  if (options.output && fs::path(*options.output).extension() != ".npy")
    throw BadInput("--output is '" + *options.output + "'; it must end in .npy");
  if (options.svg && fs::path(*options.svg).extension() != ".svg")
    throw BadInput("--svg is '" + *options.svg + "'; it must end in .svg");
  for (const auto& output : {options.output, options.svg}) {
    if (!output) continue;
    require_writable(*output);
    for (const auto& input : {std::optional(options.image), options.weights, options.labels}) {
      std::error_code either_is_missing;
      if (input && fs::equivalent(*output, locate_array(*input).path, either_is_missing))
        throw BadInput("writing " + *output + " would overwrite an input");
    }
  }
}

/// None if the classes have no names.
Labels labels_for(const std::optional<std::string>& file, std::int64_t classes) {
  if (!file && classes != nn::imagenet_classes) return {};
  const fs::path path = file ? fs::path(*file) : shipped_root() / "data/imagenet/classes.txt";
  Labels labels = read_labels(path);
  if (std::ssize(labels) == classes) return labels;
  throw BadInput(
      fmt::format("{} has {} names, and the weights have {} classes; it needs a name on "
                  "each line, and nothing else",
                  path.string(), labels.size(), classes));
}

nn::Network fused_network(const ModelChoice& choice, const nn::Shape& input, DataType type) {
  nn::Options options;
  // The cost model is a GPU's. On the CPU, simulating tensor cores takes ten times as long.
  if (!on_gpu) options.convolution.main_loop = MainLoop::simt;
  nn::Network network(choice.architecture.make(choice.classes), input, options);
  try {
    nn::load_weights(network, choice.weights);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("the weights look like {}'s, but are not. {}",
                               choice.architecture.name, error.what()));
  }
  return network.for_inference(type);
}

void print_likeliest(std::span<const float> logits, const Labels& labels) {
  constexpr std::size_t shown = 5;
  std::vector<std::size_t> ranking(logits.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::stable_sort(ranking, std::greater(), [&](std::size_t i) { return logits[i]; });
  ranking.resize(std::min(shown, ranking.size()));

  // The softmax. Taking off the largest logit keeps it from overflowing.
  const auto odds = [&](double logit) { return std::exp(logit - logits[ranking.front()]); };
  const double total = std::transform_reduce(logits.begin(), logits.end(), 0.0, std::plus(), odds);
  fmt::print("probability  class\n");
  for (const std::size_t i : ranking) {
    fmt::print("{:10.2f}%  {:5}{}\n", 100 * odds(logits[i]) / total, i,
               labels.empty() ? "" : "  " + labels[i]);
  }
}

}  // namespace

ExitStatus classify(const ClassifyOptions& options) {
  // All that can be refused without the weights goes before their download.
  check_outputs(options);
  const ArraySource source = locate_array(options.image);
  Array input = read_array(source);
  const bool needs_preparing = is_photograph(source.path);
  if (!needs_preparing) input = as_batch(std::move(input), options.image);
  const std::string backend = describe_backend();

  const ModelChoice choice = choose_model(options.model, options.weights);
  const Labels labels = labels_for(options.labels, choice.classes);
  std::string origin = "as given";
  if (needs_preparing) {
    const Preparation preparation = preparation_for(choice);
    input = prepared(input, preparation);
    origin = fmt::format("the central {:g}% of the photograph's shorter side",
                         100 * preparation.crop_fraction);
  }

  const nn::Tensor images(nn::Shape(input.shape), std::move(input.values));
  nn::Network network = fused_network(choice, images.shape(), options.type);
  const std::vector<float> logits = network.predict({images}).values();
  if (!are_finite(logits)) {
    throw std::runtime_error(fmt::format(
        "the logits are not finite: the weights are damaged, or the values too large for {}",
        name_of(options.type)));
  }

  fmt::print("{}, {}; back end: {}\n", choice.architecture.name, name_of(options.type), backend);
  fmt::print("input: {}, {}\n", describe(images.shape()), origin);
  const std::int64_t batch = images.shape()[0];
  for (std::int64_t image = 0; image < batch; ++image) {
    fmt::print("\n{}", batch > 1 ? fmt::format("image {}\n", image) : "");
    print_likeliest(std::span(logits).subspan(image * choice.classes, choice.classes), labels);
  }
  if (options.output) write_file(*options.output, encode_npy({{batch, choice.classes}, logits}));
  if (options.svg) write_file(*options.svg, network.drawing());
  return ExitStatus::success;
}

}  // namespace warpbook::cli
