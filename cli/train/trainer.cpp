#include "cli/train/trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <stdexcept>
#include <utility>

#include "cli/train/progress_bar.hpp"
#include "common/io/files.hpp"
#include "common/io/npy.hpp"
#include "nn/checkpoint.hpp"

namespace warpbook::cli::training {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds checkpoint_interval{10};
constexpr int test_batch = 250;

const std::string& note(const nn::Notes& notes, const std::string& key) {
  if (!notes.contains(key)) throw BadInput("the checkpoint is not one that `train` wrote");
  return notes.at(key);
}

void require_finite(float loss, std::int64_t step) {
  if (std::isfinite(loss)) return;
  throw std::runtime_error(fmt::format(
      "training has diverged: the loss is not finite at step {}. Start a new run with a lower "
      "--learning-rate and another --output",
      step));
}

}  // namespace

RunNotes read_run_notes(const RunFolder& folder) {
  const nn::Notes notes = nn::read_notes(folder.checkpoint());
  return {note(notes, "settings"), note(notes, "data_folder"), note(notes, "data_fingerprint")};
}

Trainer::Trainer(Recipe recipe, const DataSet& data, const RunFolder& folder,
                 const TrainOptions& options)
    : recipe_(std::move(recipe)),
      classes_(data.classes),
      notes_{to_text(recipe_), data.folder, data.fingerprint()},
      folder_(folder),
      checkpoint_steps_(options.checkpoint_steps),
      network_(make_network(recipe_, data, !options.no_graph)),
      train_batches_(data.train, recipe_.train_images),
      test_batches_(data.test, recipe_.test_images) {
  if (folder_.has_checkpoint()) resume();
}

void Trainer::resume() {
  history_ = history_from(note(nn::load_checkpoint(network_, folder_.checkpoint()), "history"));
  if (step() > recipe_.steps() || step() / recipe_.steps_per_epoch() != std::ssize(history_.epochs))
    throw BadInput("the checkpoint is damaged: its step does not fit its history");
}

std::optional<double> Trainer::run_epoch() {
  const Clock::time_point start = Clock::now();
  const std::int64_t steps = recipe_.steps_per_epoch();
  const auto epoch = static_cast<int>(step() / steps);
  const bool is_whole = step() % steps == 0;
  train_batches_.shuffle(recipe_.seed, epoch);
  {
    ProgressBar bar(fmt::format("epoch {}/{}", epoch + 1, recipe_.epochs), steps);
    train_one_batch();
    while (step() % steps != 0) {  // the last step's checkpoint waits for the test's result
      if (is_checkpoint_due()) save();
      bar.show(step() % steps, history_.epoch_loss.value());
      train_one_batch();
    }
  }
  const std::chrono::duration<double> elapsed = Clock::now() - start;

  last_test_ = test();
  history_.epochs.push_back({history_.epoch_loss.value(), last_test_->loss, last_test_->accuracy});
  history_.epoch_loss = {};
  save();
  draw();
  return is_whole ? std::optional(elapsed.count()) : std::nullopt;
}

void Trainer::train_one_batch() {
  const std::int64_t number = step();
  const auto first = static_cast<int>(number % recipe_.steps_per_epoch() * recipe_.batch);
  const int size = std::min(recipe_.batch, recipe_.train_images - first);
  network_.set_learning_rate(recipe_.learning_rate_at(number));
  const float loss =
      network_.train({train_batches_.images(first, size)},
                     as_targets(train_batches_.labels(first, size), recipe_, classes_));
  require_finite(loss, number);
  history_.add_step(recipe_, number, loss, size);
}

Trainer::Test Trainer::test() {
  ProgressBar bar("testing", recipe_.test_images);
  Array all_outputs{.shape = {recipe_.test_images, classes_}};
  Mean mean_loss;
  double right = 0;
  for (int first = 0; first < recipe_.test_images; first += test_batch) {
    const int size = std::min(test_batch, recipe_.test_images - first);
    const std::vector<float> labels = test_batches_.labels(first, size);
    const float loss =
        network_.test({test_batches_.images(first, size)}, as_targets(labels, recipe_, classes_));
    require_finite(loss, step());
    mean_loss.add(loss, size);

    const std::vector<float>& outputs = network_.predictions().values();
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const auto scores = std::span(outputs).subspan(i * classes_, classes_);
      if (std::ranges::max_element(scores) - scores.begin() == std::lround(labels[i])) ++right;
    }
    all_outputs.values.insert(all_outputs.values.end(), outputs.begin(), outputs.end());
    bar.show(first + size, mean_loss.value());
  }
  return {mean_loss.value(), right / recipe_.test_images, std::move(all_outputs)};
}

bool Trainer::is_checkpoint_due() const {
  if (step() == 1) return true;  // from then on, --resume knows the settings
  if (checkpoint_steps_) return step() % *checkpoint_steps_ == 0;
  return Clock::now() - last_saved_ >= checkpoint_interval;
}

void Trainer::save() {
  nn::save_checkpoint(network_, folder_.checkpoint(),
                      {{"settings", notes_.settings},
                       {"data_folder", notes_.data_folder},
                       {"data_fingerprint", notes_.data_fingerprint},
                       {"history", to_text(history_)}});
  last_saved_ = Clock::now();
}

void Trainer::draw() const {
  write_file(folder_.loss_plot(), loss_plot(history_, recipe_));
  write_file(folder_.drawing(), network_.drawing());
}

void Trainer::write_results() {
  if (!last_test_) {  // an earlier process saved the last checkpoint, and perhaps nothing after it
    last_test_ = test();
    draw();
  }
  write_file(folder_.test_outputs(), encode_npy(last_test_->outputs));
}

}  // namespace warpbook::cli::training
