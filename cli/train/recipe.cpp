#include "cli/train/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/backend.hpp"
#include "common/choice.hpp"
#include "common/io/array.hpp"
#include "nn/nn.hpp"

namespace warpbook::cli::training {
namespace {

using Json = nlohmann::json;

constexpr int most_epochs = 10'000;
constexpr int largest_batch = 4096;  // which takes about 2 GB for images of 28 × 28
constexpr int default_batch = 64;

// The CPU back end would need an hour for the GPU's run, so it takes a hundred steps.
constexpr int default_epochs = on_gpu ? 15 : 1;
constexpr int default_train_images = on_gpu ? INT32_MAX : 100 * default_batch;

nn::Sequential model(int classes) {
  nn::Sequential layers;
  for (const int filters : {16, 32}) {
    layers.add(nn::Conv2d({.filters = filters, .padding = {1, 1}, .has_bias = false}))
        .add(nn::BatchNorm())
        .add(nn::Relu())
        .add(nn::MaxPool());
  }
  layers.add(nn::Flatten()).add(nn::Dropout(0.25F));
  return layers.add(nn::Linear(128)).add(nn::Relu()).add(nn::Linear(classes));
}

/// Without a rate, one that suits this network.
nn::Polymorphic<nn::Optimizer> optimizer_named(const std::string& name, std::optional<float> rate) {
  constexpr float momentum = 0.9F;
  if (name == "sgd") return nn::Sgd(rate.value_or(0.1F));
  if (name == "momentum") return nn::Sgd(rate.value_or(0.02F), {.momentum = momentum});
  if (name == "nesterov")
    return nn::Sgd(rate.value_or(0.02F), {.momentum = momentum, .nesterov = true});
  if (name == "rmsprop") return nn::RmsProp(rate.value_or(0.001F));
  if (name == "adam") return nn::Adam(rate.value_or(0.003F));
  throw BadInput("--optimizer takes one of sgd, momentum, nesterov, rmsprop, adam, not '" +
                 printable(name) + "'");
}

nn::Polymorphic<nn::Loss> loss_named(const std::string& name) {
  if (name == "cross-entropy") return nn::CrossEntropy();
  if (name == "hinge") return nn::Hinge();
  if (name == "mse") return nn::MeanSquaredError();
  throw BadInput("--loss takes one of cross-entropy, hinge, mse, not '" + printable(name) + "'");
}

int count_from(const char* flag, std::optional<int> given, int usual, int most) {
  if (!given) return std::min(usual, most);
  if (*given >= 1 && *given <= most) return *given;
  throw BadInput(fmt::format("{} is {}; it must be from 1 to {}", flag, *given, most));
}

template <class T>
void keep(const std::string& flag, std::optional<T>& given, const Json& settings) {
  const T saved = settings.at(flag).get<T>();
  if (given && *given != saved) {
    throw BadInput(fmt::format(
        "the run began with --{0} {1}, and cannot go on with --{0} {2}. Leave the flag out, or "
        "start a new run with another --output",
        flag, printable(fmt::format("{}", saved)), *given));
  }
  given = saved;
}

}  // namespace

float Recipe::learning_rate_at(std::int64_t step) const {
  const auto all = static_cast<double>(steps());
  const double rising = static_cast<double>(step + 1) / std::ceil(all / 10);
  const double falling = (all - static_cast<double>(step)) / (all - std::floor(all / 10));
  return static_cast<float>(learning_rate * std::min(rising, falling));
}

Recipe choose_recipe(const TrainOptions& options, const DataSet& data) {
  const std::optional<float> rate = options.learning_rate;
  if (rate && (!std::isfinite(*rate) || *rate <= 0))
    throw BadInput(fmt::format("--learning-rate is {}; it must be finite and above 0", *rate));
  const std::string optimizer = options.optimizer.value_or("adam");
  const std::string loss = options.loss.value_or("cross-entropy");
  loss_named(loss);
  return {.epochs = count_from("--epochs", options.epochs, default_epochs, most_epochs),
          .batch = count_from("--batch", options.batch, default_batch, largest_batch),
          .train_images = count_from("--train-images", options.train_images, default_train_images,
                                     data.train.count()),
          .test_images = count_from("--test-images", options.test_images, data.test.count(),
                                    data.test.count()),
          .optimizer = optimizer,
          .loss = loss,
          .learning_rate = optimizer_named(optimizer, rate)->learning_rate(),
          .type = options.type.value_or(DataType::fp32),
          .seed = options.seed.value_or(0)};
}

std::string to_text(const Recipe& recipe) {
  const Json settings{{"epochs", recipe.epochs},
                      {"batch", recipe.batch},
                      {"train-images", recipe.train_images},
                      {"test-images", recipe.test_images},
                      {"optimizer", recipe.optimizer},
                      {"loss", recipe.loss},
                      {"learning-rate", recipe.learning_rate},
                      {"dtype", std::string(name_of(recipe.type))},
                      {"seed", recipe.seed}};
  return settings.dump();
}

TrainOptions with_settings(TrainOptions options, const std::string& text) {
  std::optional<std::string> type;
  if (options.type) type = name_of(*options.type);
  try {
    const Json settings = Json::parse(text);
    keep("epochs", options.epochs, settings);
    keep("batch", options.batch, settings);
    keep("train-images", options.train_images, settings);
    keep("test-images", options.test_images, settings);
    keep("optimizer", options.optimizer, settings);
    keep("loss", options.loss, settings);
    keep("learning-rate", options.learning_rate, settings);
    keep("dtype", type, settings);
    keep("seed", options.seed, settings);
  } catch (const Json::exception& error) {
    throw BadInput("the checkpoint's settings are damaged: " + printable(error.what()));
  }
  options.type =
      choice_named("--dtype", type.value_or(""), std::array{DataType::fp32, DataType::tf32});
  return options;
}

nn::Network make_network(const Recipe& recipe, const DataSet& data, bool replay) {
  nn::Options options{.type = recipe.type, .seed = recipe.seed, .replay = replay};
  // The cost model is a GPU's. On the CPU, simulating tensor cores takes several times as long.
  if (!on_gpu) options.convolution.main_loop = MainLoop::simt;
  nn::Network network(model(data.classes),
                      {recipe.batch, 1, data.train.height(), data.train.width()}, options);
  network.train_with(loss_named(recipe.loss),
                     optimizer_named(recipe.optimizer, recipe.learning_rate));
  return network;
}

nn::Tensor as_targets(std::vector<float> labels, const Recipe& recipe, int classes) {
  const std::int64_t count = std::ssize(labels);
  if (recipe.loss != "mse") return {{count}, std::move(labels)};
  std::vector<float> one_hot(count * classes);
  for (std::int64_t i = 0; i < count; ++i) one_hot[i * classes + std::lround(labels[i])] = 1;
  return {{count, classes}, std::move(one_hot)};
}

}  // namespace warpbook::cli::training
