// Losses, optimizers and dropout, on cases that can be worked out by hand. tests/nn/ holds them to
// PyTorch's results.
#include <algorithm>
#include <cmath>

#include "common/buffer.hpp"
#include "kernels/primitives/dropout.hpp"
#include "kernels/primitives/losses.hpp"
#include "kernels/primitives/optimizers.hpp"
#include "tests/primitives/support.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

constexpr Tolerance few_roundings{1e-5, 1e-7};
constexpr std::int64_t count = 300;  // more than a block

TrialTensor filled(std::int64_t size, double value) {
  return tensor_of(Values(size, value), DataType::fp32);
}

}  // namespace

TEST_CASE("each loss of equal scores", "[training][racecheck][checked]") {
  constexpr std::int64_t rows = 9;      // more than a block's warps
  constexpr std::int64_t columns = 40;  // more than a warp's lanes
  const TrialTensor scores = filled(rows * columns, 3);
  TrialTensor losses = blank_tensor(rows, DataType::fp32);
  TrialTensor gradient = blank_tensor(rows * columns, DataType::fp32);
  const auto run = [&](auto loss, const TrialTensor& targets) {
    run_twice({&losses, &gradient}, [&](cudaStream_t stream) {
      loss({rows, columns, floats_of(scores), floats_of(targets), floats_of(losses),
            floats_of(gradient)},
           stream);
    });
  };
  run(squared_error, filled(rows * columns, 1));
  check_close(losses, Values(rows, 4), few_roundings);
  check_close(gradient, Values(rows * columns, 4.0 / (rows * columns)), few_roundings);

  // Both push the last class up, and the others down alike.
  Values pushes(rows * columns, 1.0 / (rows * columns));
  for (std::int64_t row = 1; row <= rows; ++row) pushes[row * columns - 1] *= 1 - columns;
  for (const auto loss : {cross_entropy, hinge}) {
    run(loss, filled(rows, columns - 1));
    check_close(losses, Values(rows, loss == hinge ? 1 - 1.0 / columns : std::log(columns)),
                few_roundings);
    check_close(gradient, pushes, few_roundings);
    for (const double no_class : Values{columns, -1, 0.5, NAN}) {
      run(loss, filled(rows, no_class));
      check_close(losses, Values(rows, NAN));
    }
  }
}

TEST_CASE("the first step of each optimizer", "[training][racecheck][checked]") {
  const DeviceBuffer<TrainingStep> step(std::vector{TrainingStep{.learning_rate = 0.5F}});
  const TrialTensor gradient = filled(count, 2);
  const auto check_move = [&](double distance, const auto& update) {
    const TrialTensor weights = filled(count, 8);
    const TrialTensor first = filled(count, 0);
    const TrialTensor second = filled(count, 0);
    update({count, floats_of(weights), floats_of(gradient), step.data()}, floats_of(first),
           floats_of(second));
    check_close(weights, Values(count, 8 - distance), few_roundings);
  };
  check_move(3, [](const Descent& descent, float*, float*) {
    sgd_update({.weight_decay = 0.5F}, descent, nullptr);
  });
  check_move(1.5, [](const Descent& descent, float* velocity, float*) {
    sgd_update({.momentum = 0.5F, .nesterov = true}, descent, velocity);
  });
  check_move(1, [](const Descent& descent, float* mean_square, float*) {
    rms_prop_update({.alpha = 0.75F}, descent, mean_square);
  });
  check_move(0.5, [](const Descent& descent, float* mean, float* mean_square) {
    adam_update({}, descent, mean, mean_square);
  });
}

TEST_CASE("dropout keeps its share, scaled up", "[training][racecheck][checked]") {
  const DeviceBuffer<TrainingStep> step(std::vector{TrainingStep{.seed = 1}});
  const TrialTensor x = filled(count, 3);
  TrialTensor y = blank_tensor(count, DataType::fp32);
  const auto drop = [&](float probability) {
    run_twice({&y}, [&](cudaStream_t stream) {
      dropout({count, probability}, step.data(), floats_of(x), floats_of(y), stream);
    });
    return values_of(y);
  };
  CHECK(drop(0) == Values(count, 3));
  CHECK(drop(1) == Values(count, 0));
  const Values some = drop(0.25F);
  const auto dropped = std::ranges::count(some, 0.0);
  CHECK(std::abs(dropped - count / 4) < 30);  // four standard deviations
  CHECK(dropped + std::ranges::count(some, 4.0) == count);
  CHECK_THROWS_AS(drop(NAN), BadInput);
}
