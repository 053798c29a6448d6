// What a run has measured so far. It lives in the checkpoint, so a resumed run's plot is whole.
// It holds no times, so that the same run always writes the same bytes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/train/recipe.hpp"

namespace warpbook::cli::training {

struct Mean {
  double sum = 0;
  std::int64_t count = 0;

  void add(double mean, int of) {
    sum += mean * of;
    count += of;
  }
  double value() const { return sum / static_cast<double>(count); }
};

struct EpochResult {
  double train_loss, test_loss;
  double test_accuracy;  // from 0 to 1
};

struct History {
  std::vector<EpochResult> epochs;
  Mean epoch_loss;          // of the epoch under way
  std::vector<Mean> curve;  // each point is of several steps

  void add_step(const Recipe& recipe, std::int64_t step, float loss, int images);
};

std::string to_text(const History& history);
History history_from(const std::string& text);

/// An SVG document.
std::string loss_plot(const History& history, const Recipe& recipe);

}  // namespace warpbook::cli::training
