// What the tests of the library's convolutions share: finding plans, and running them watchfully.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "common/buffer.hpp"
#include "common/random.hpp"
#include "common/trial/conv_trial.hpp"
#include "kernels/conv/conv.hpp"

namespace warpbook::test {

inline constexpr std::array gradient_passes{Pass::dgrad, Pass::wgrad};

/// Full of NaN, and followed by a canary.
class Workspace {
 public:
  explicit Workspace(std::size_t bytes);
  /// Null if no bytes were asked for.
  void* data() const { return bytes_ == 0 ? nullptr : memory_.data(); }
  bool canary_is_intact() const;

 private:
  std::size_t bytes_;
  DeviceBuffer<unsigned char> memory_;
};

/// Seeded whole numbers from `least` to `most`, for making up shapes.
class RandomRange {
 public:
  explicit RandomRange(Seed seed) : seed_(seed) {}
  int operator()(int least, int most) {
    return least + static_cast<int>(random_bits(seed_, draws_++) % (most - least + 1));
  }

 private:
  Seed seed_;
  std::uint64_t draws_ = 0;
};

/// Half of the shapes count a group's channels and filters in eights, as the fast paths need. The
/// limits are on those counts.
ConvShape random_layer(Seed seed, int most_channels = 10, int most_filters = 20);

bool have_same_bits(const std::vector<float>& a, const std::vector<float>& b);

/// Normal values that `type` can store.
std::vector<float> random_stored(std::int64_t size, Seed seed, DataType type, float scale = 1);

/// If the device cannot, this says so, so that a test that it did not run is not taken for a pass.
bool can_run_or_warn(MainLoop loop);

/// Those of implicit GEMM's plans whose kernel has `part` in its name. Fails if there are none.
std::vector<ConvPlan> plans_named(const std::string& part, const ConvProblem& problem);

std::string label(const ConvProblem& problem);
std::string label(const ConvPlan& plan);

/// The shape in every type and layout.
std::vector<ConvProblem> all_forms(const ConvShape& shape, Pass pass = Pass::forward);

/// Every plan of every algorithm. One that says it cannot do the problem must refuse to plan it.
/// The FFT has each size and each product, but not every pair; on the CPU back end, it and
/// Winograd have at most one plan.
std::vector<ConvPlan> every_plan(const ConvProblem& problem);

/// The most promising plan of each algorithm's each main loop.
std::vector<ConvPlan> leading_plans(const ConvProblem& problem);

/// Clears the output, runs the plan to its end with a new workspace, and checks the canary.
void run_plan(const ConvPlan& plan, ConvTrial& trial, cudaStream_t stream = nullptr);

/// Fails the test, with the verdict's description, unless it passed.
void check_passed(const Verdict& verdict, const ConvPlan& plan, Seed seed = RandomOperands{}.seed);

/// Runs and verifies each of the plans, which are for one problem, on the same operands.
void check_plans(const std::vector<ConvPlan>& plans, const RandomOperands& operands = {},
                 cudaStream_t stream = nullptr);

/// The outputs that are not finite must be those that `reference` says, and the rest be right.
void check_not_spread(std::vector<float> output, std::vector<Expected> reference,
                      const ConvPlan& plan);

}  // namespace warpbook::test
