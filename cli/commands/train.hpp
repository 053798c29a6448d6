// warpbook train: train a small network on Fashion-MNIST or MNIST, with checkpoints.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/data_type.hpp"
#include "common/errors.hpp"

namespace warpbook::cli {

struct TrainOptions {
  std::optional<std::string> data;  // a folder of IDX files
  std::string output = "training";  // the folder for the checkpoint and the pictures
  bool resume = false;

  // A run that is resumed keeps its own, and refuses others.
  std::optional<int> epochs, batch;
  std::optional<int> train_images, test_images;  // to use only the first so many
  std::optional<std::string> optimizer, loss;
  std::optional<float> learning_rate;
  std::optional<DataType> type;
  std::optional<std::uint64_t> seed;

  std::optional<int> checkpoint_steps;
  bool no_graph = false;
  bool json = false;
};

ExitStatus train(const TrainOptions& options);

}  // namespace warpbook::cli
