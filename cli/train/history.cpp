#include "cli/train/history.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/backend.hpp"
#include "common/chart/line_chart.hpp"
#include "common/io/array.hpp"

namespace warpbook::cli::training {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mean, sum, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EpochResult, train_loss, test_loss, test_accuracy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(History, epochs, epoch_loss, curve)

void History::add_step(const Recipe& recipe, std::int64_t step, float loss, int images) {
  constexpr std::int64_t most_points = 200;
  const std::int64_t steps_per_point = (recipe.steps() - 1) / most_points + 1;
  if (step % steps_per_point == 0 || curve.empty()) curve.emplace_back();
  curve.back().add(loss, images);
  epoch_loss.add(loss, images);
}

std::string to_text(const History& history) {
  return nlohmann::json(history).dump();
}

History history_from(const std::string& text) {
  try {
    return nlohmann::json::parse(text).get<History>();
  } catch (const nlohmann::json::exception& error) {
    throw BadInput("the checkpoint's history is damaged: " + printable(error.what()));
  }
}

std::string loss_plot(const History& history, const Recipe& recipe) {
  chart::Series train{.name = "training", .mark = chart::Mark::line};
  double images_seen = 0;
  for (const Mean& point : history.curve) {
    images_seen += static_cast<double>(point.count);
    train.points.push_back({images_seen / recipe.train_images, point.value()});
  }
  chart::Series test{.name = "test"};
  double epoch = 0;
  for (const EpochResult& result : history.epochs) {
    test.points.push_back(
        {++epoch, result.test_loss, fmt::format("{:.2f}% right", 100 * result.test_accuracy)});
  }
  const chart::LineChart plot{
      .title = "Loss",
      .subtitle = fmt::format("{} images, {}, batch {}, on {}", recipe.train_images,
                              recipe.optimizer, recipe.batch, describe_backend()),
      .x = {"epochs"},
      .y = {recipe.loss},
      .series = {train, test}};
  return draw(plot).document();
}

}  // namespace warpbook::cli::training
