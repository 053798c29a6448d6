#include "cli/commands/train.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "cli/train/trainer.hpp"
#include "common/backend.hpp"
#include "common/io/count_of.hpp"

namespace warpbook::cli {
namespace {

using namespace training;

/// Of each epoch's training. Empty for one that this process did not do whole.
using Seconds = std::vector<std::optional<double>>;

struct Plan {
  DataSet data;
  Recipe recipe;
};

Plan plan_run(const TrainOptions& options, const RunFolder& folder) {
  if (!folder.has_checkpoint()) {
    DataSet data = read_data_set(options.data);
    Recipe recipe = choose_recipe(options, data);
    return {std::move(data), std::move(recipe)};
  }
  const RunNotes saved = read_run_notes(folder);
  const TrainOptions settings = with_settings(options, saved.settings);
  DataSet data = read_data_set(options.data.value_or(saved.data_folder));
  if (data.fingerprint() != saved.data_fingerprint) {
    throw BadInput("the data in " + data.folder.string() +
                   " is not what the run began with. Name that with --data, or start a new run");
  }
  Recipe recipe = choose_recipe(settings, data);
  return {std::move(data), std::move(recipe)};
}

void print_heading(const Plan& plan, std::int64_t first_step) {
  const auto& [data, recipe] = plan;
  fmt::print("back end  {}{}\n", describe_backend(), timing_caveat);
  fmt::print("data      {}\n", data.folder.string());
  fmt::print("images    {} of {} to train on, {} of {} to test on\n", recipe.train_images,
             data.train.count(), recipe.test_images, data.test.count());
  fmt::print("recipe    {}, batch {}, {} at up to {}, {}, {}, seed {}\n",
             count_of(recipe.epochs, "epoch"), recipe.batch, recipe.optimizer, recipe.learning_rate,
             recipe.loss, name_of(recipe.type), recipe.seed);
  if (!on_gpu)
    fmt::print(
        "          The CPU back end's default is a short run: see --epochs and --train-images\n");
  if (first_step > 0) fmt::print("resumed   after step {} of {}\n", first_step, recipe.steps());
  fmt::print("\nepoch  train loss  test loss  test accuracy  seconds\n");
}

void print_epochs(const History& history, const Seconds& seconds, std::size_t first) {
  for (std::size_t epoch = first; epoch < history.epochs.size(); ++epoch) {
    const auto& [train_loss, test_loss, accuracy] = history.epochs[epoch];
    const std::optional<double>& time = seconds[epoch];
    fmt::print("{:5}  {:10.4f}  {:9.4f}  {:12.2f}%  {:>7}\n", epoch + 1, train_loss, test_loss,
               100 * accuracy, time ? fmt::format("{:.3f}", *time) : "-");
  }
  std::fflush(stdout);
}

void print_json(const Plan& plan, std::int64_t first_step, const History& history,
                const Seconds& seconds) {
  using Json = nlohmann::ordered_json;
  Json epochs = Json::array();
  for (std::size_t epoch = 0; epoch < history.epochs.size(); ++epoch) {
    const auto& [train_loss, test_loss, accuracy] = history.epochs[epoch];
    const std::optional<double>& time = seconds[epoch];
    epochs.push_back({{"train_loss", train_loss},
                      {"test_loss", test_loss},
                      {"test_accuracy", accuracy},
                      {"seconds", time ? Json(*time) : Json()}});
  }
  const Json report{{"device", describe_backend()},
                    {"settings", Json::parse(to_text(plan.recipe))},
                    {"first_step", first_step},
                    {"steps", plan.recipe.steps()},
                    {"test_accuracy", history.epochs.back().test_accuracy},
                    {"epochs", epochs}};
  fmt::print("{}\n", report.dump(2));
}

}  // namespace

ExitStatus train(const TrainOptions& options) {
  if (options.checkpoint_steps.value_or(1) < 1)
    throw BadInput("--checkpoint-steps must be 1 or more");
  RunFolder folder(options.output, options.resume);
  const Plan plan = plan_run(options, folder);
  folder.claim();
  if (options.resume && !folder.has_checkpoint())
    fmt::print(stderr, "{} has no checkpoint yet, so this run starts afresh\n", options.output);

  Trainer trainer(plan.recipe, plan.data, folder, options);
  const std::int64_t first_step = trainer.step();
  Seconds seconds(trainer.history().epochs.size());
  if (!options.json) {
    print_heading(plan, first_step);
    print_epochs(trainer.history(), seconds, 0);
  }
  while (!trainer.is_finished()) {
    seconds.push_back(trainer.run_epoch());
    if (!options.json) print_epochs(trainer.history(), seconds, seconds.size() - 1);
  }
  trainer.write_results();

  if (options.json) {
    print_json(plan, first_step, trainer.history(), seconds);
  } else {
    fmt::print("\nwrote {}\n      {}\n      {}\n      {}\n", folder.checkpoint().string(),
               folder.loss_plot().string(), folder.drawing().string(),
               folder.test_outputs().string());
  }
  return ExitStatus::success;
}

}  // namespace warpbook::cli
