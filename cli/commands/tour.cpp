#include "cli/commands/tour.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <vector>

#include "cli/output_file.hpp"
#include "cli/paths.hpp"
#include "cli/plan_timing.hpp"
#include "cli/tour_picture.hpp"
#include "cli/tour_saxpy.hpp"
#include "common/backend.hpp"
#include "common/io/read_array.hpp"

namespace warpbook::cli {
namespace {

constexpr int table_filter_size = 3;    // the only one that Winograd takes
constexpr int picture_filter_size = 5;  // a smaller blur is hard to see

/// What each main loop is at home with. Tensor cores like fp16, with channels side by side.
ConvProblem problem_for(MainLoop loop, const ConvShape& shape) {
  if (loop == MainLoop::simt) return {shape, DataType::fp32, Layout::nchw};
  return {shape, DataType::fp16, Layout::nhwc};
}

/// The algorithms share their main loops, so it is enough that one shows those of the tensor cores.
std::vector<ConvPlan> plans_to_show(const ConvAlgorithm& algorithm, const ConvShape& shape) {
  std::vector<ConvPlan> plans;
  for (const MainLoop loop : all_main_loops) {
    if (loop != MainLoop::simt && algorithm.name != "implicit_gemm") continue;
    try {
      plans.emplace_back(problem_for(loop, shape),
                         ConvOptions{.algorithm = std::string(algorithm.name), .main_loop = loop});
    } catch (const Unsupported&) {
      continue;
    }
  }
  return plans;
}

void print_row(std::string_view algorithm, std::string_view kernel, std::string_view type,
               std::string_view time, std::string_view result) {
  fmt::print("   {:<14} {:<29} {:<5} {:>10}   {}\n", algorithm, kernel, type, time, result);
  std::fflush(stdout);  // each row as it is ready
}

/// Returns whether all passed.
bool run_every_algorithm(const Array& photo, const EffectLayer& mixing) {
  const EffectLayer by_colour = depthwise_effect_layer(photo, mixing.shape.filter_height);
  bool all_passed = true;
  print_row("algorithm", "kernel", "type", "time", "against float64");
  for (const ConvAlgorithm& algorithm : conv_algorithms()) {
    const EffectLayer& layer = algorithm.name == "depthwise" ? by_colour : mixing;
    const std::vector<ConvPlan> plans = plans_to_show(algorithm, layer.shape);
    if (plans.empty()) {
      print_row(algorithm.name, "-", "-", "-",
                "not run: " + algorithm.why_unsupported({layer.shape}));
    }
    for (const ConvPlan& plan : plans) {
      ConvTrial trial(plan.problem(), photo.values, layer.weights, layer.bias);
      const double microseconds = run_timed(plan, trial);
      const Verdict verdict = trial.verify(plan.error_bound());
      print_row(algorithm.name, plan.kernel_name(), name_of(plan.problem().type),
                describe_time(microseconds), describe(verdict));
      all_passed = all_passed && verdict.passed;
    }
  }
  return all_passed;
}

/// Returns whether the effects were right, and draws them only then.
bool draw_effects(const Array& photo, const OutputFile& picture) {
  const EffectLayer layer = effect_layer(photo, picture_filter_size);
  const ConvPlan plan({layer.shape}, {.algorithm = "direct"});
  ConvTrial trial(plan.problem(), photo.values, layer.weights, layer.bias);
  run_timed(plan, trial);
  const Verdict verdict = trial.verify(plan.error_bound());
  fmt::print("\n3. The same effects with {0}x{0} filters, for a blur that shows\n   {1}\n",
             picture_filter_size, describe(verdict));
  if (!verdict.passed) return false;
  picture.write(contact_sheet(photo, trial.download_output()));
  fmt::print("   The picture is {}\n{}", picture.path().string(), contact_sheet_legend());
  return true;
}

void explain_table(const ConvShape& shape) {
  fmt::print("\n   Times are for the convolution alone{}.\n", timing_caveat);
  fmt::print("   The mma and wgmma kernels use tensor cores, as every algorithm but direct can.\n");
  fmt::print("   depthwise cannot mix channels, so it filters each colour alone.\n");
  for (const MainLoop loop : all_main_loops) {
    const std::string reason = why_unavailable(loop, problem_for(loop, shape).type);
    if (!reason.empty()) fmt::print("   No {} here: {}\n", name_of(loop), reason);
  }
}

constexpr const char* next_steps = R"(
What to try next:
   {0} list           the chapters; start with chapters/01_saxpy/README.md
   {0} run 01         the first chapter's programs; 06 to 10 build these algorithms
   {0} conv --help    your own image and filters; docs/conv.md has examples
   {0} bench --help   with a GPU, a network's layers against cuDNN; try --algo all
)";

constexpr const char* next_step_if_installed =
    "   warpbook init DIR       your own copy of the chapters and exercises, to read and edit\n";

/// An installation is no place to write to.
std::filesystem::path default_picture() {
  return is_installed() ? "tour.png" : prefix() / "tour.png";
}

}  // namespace

ExitStatus tour(const TourOptions& options) {
  const std::filesystem::path photo_path = shipped_root() / "data/photo/chelsea.png";
  const OutputFile picture(options.output.value_or(default_picture()));
  picture.require_apart_from(photo_path);
  const Array photo = read_array({photo_path});
  fmt::print("back end: {}\n", describe_backend());

  constexpr int saxpy_count = 100'000;
  const Verdict saxpy = run_saxpy(saxpy_count);
  fmt::print("\n1. SAXPY, y = a*x + y, with a thread for each of {} elements\n   {}\n", saxpy_count,
             describe(saxpy));

  const EffectLayer layer = effect_layer(photo, table_filter_size);
  fmt::print("\n2. A photograph of a cat, through each of the library's algorithms\n   {}\n\n",
             describe(layer.shape));
  const bool all_passed = run_every_algorithm(photo, layer);
  explain_table(layer.shape);
  const bool is_drawn = draw_effects(photo, picture);

  if (!saxpy.passed || !all_passed || !is_drawn) {
    fmt::print("\nA result is wrong. {} doctor checks this machine's set-up.\n", command_name());
    return ExitStatus::wrong_result;
  }
  fmt::print(next_steps, command_name());
  if (is_installed()) std::fputs(next_step_if_installed, stdout);
  return ExitStatus::success;
}

}  // namespace warpbook::cli
