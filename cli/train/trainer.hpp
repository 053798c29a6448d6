// The training loop. The batch, the learning rate and dropout's masks all follow from the seed and
// the step's number, so a checkpoint after any step is enough to go on to the same bits.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/train/batches.hpp"
#include "cli/train/history.hpp"
#include "cli/train/recipe.hpp"
#include "cli/train/run_folder.hpp"
#include "common/io/array.hpp"

namespace warpbook::cli::training {

/// What a checkpoint says of its run, beside the network.
struct RunNotes {
  std::string settings, data_folder, data_fingerprint;
};
RunNotes read_run_notes(const RunFolder& folder);

class Trainer {
 public:
  /// Goes on from the folder's checkpoint, if it has one.
  Trainer(Recipe recipe, const DataSet& data, const RunFolder& folder, const TrainOptions& options);

  std::int64_t step() const { return network_.state().step.number; }
  bool is_finished() const { return step() == recipe_.steps(); }
  const History& history() const { return history_; }

  /// Trains to the end of an epoch, tests, and saves. Returns the seconds that the training took,
  /// unless an earlier process did part of it.
  std::optional<double> run_epoch();
  /// Writes the final network's outputs for the test images, and both pictures.
  void write_results();

 private:
  struct Test {
    double loss, accuracy;
    Array outputs;
  };

  void resume();
  void train_one_batch();
  Test test();
  bool is_checkpoint_due() const;
  void save();
  void draw() const;

  Recipe recipe_;
  int classes_;
  RunNotes notes_;
  const RunFolder& folder_;
  std::optional<int> checkpoint_steps_;
  nn::Network network_;
  Batches train_batches_, test_batches_;
  History history_;
  std::optional<Test> last_test_;
  std::chrono::steady_clock::time_point last_saved_ = std::chrono::steady_clock::now();
};

}  // namespace warpbook::cli::training
