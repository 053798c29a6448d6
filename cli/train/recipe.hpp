// All the settings that a run's result depends on, and the network that it trains.
// scripts/pytorch_train.py is their twin in PyTorch.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands/train.hpp"
#include "cli/train/data_set.hpp"
#include "nn/network.hpp"

namespace warpbook::cli::training {

struct Recipe {
  int epochs, batch;
  int train_images, test_images;
  std::string optimizer, loss;
  float learning_rate;  // at its highest
  DataType type;
  Seed seed;

  /// The last batch may be short.
  std::int64_t steps_per_epoch() const { return (train_images - 1) / batch + 1; }
  std::int64_t steps() const { return epochs * steps_per_epoch(); }
  /// Rises for the first tenth of the steps, and then falls towards zero.
  float learning_rate_at(std::int64_t step) const;
};

/// The flags, or else the defaults. Throws BadInput for a value that makes no sense.
Recipe choose_recipe(const TrainOptions& options, const DataSet& data);

/// As JSON, with the flags' names.
std::string to_text(const Recipe& recipe);
/// `options`, with the settings in that text. Throws BadInput if a flag contradicts one.
TrainOptions with_settings(TrainOptions options, const std::string& text);

/// Ready to train.
nn::Network make_network(const Recipe& recipe, const DataSet& data, bool replay);
/// The labels in the form that the recipe's loss takes.
nn::Tensor as_targets(std::vector<float> labels, const Recipe& recipe, int classes);

}  // namespace warpbook::cli::training
