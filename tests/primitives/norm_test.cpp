#include "kernels/primitives/norm.hpp"

#include <algorithm>
#include <cmath>

#include "common/reference/norm.hpp"
#include "tests/primitives/lines.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

constexpr std::array all_kinds{NormKind::batch, NormKind::layer, NormKind::instance};
constexpr DataType fp32 = DataType::fp32;

bool is_frozen(const NormProblem& problem) {
  return problem.frozen && problem.kind != NormKind::layer;
}

ImageShape parameter_shape(const NormProblem& problem) {
  const auto [batch, channels, height, width] = problem.shape;
  return problem.kind == NormKind::layer ? ImageShape{1, channels, height, width}
                                         : ImageShape{1, channels, 1, 1};
}

reference::Norm reference_for(const NormProblem& problem) {
  const Extents shape = problem.shape.as_stored(Layout::nchw);
  const bool spans_the_batch = problem.kind == NormKind::batch || is_frozen(problem);
  const Extents statistics{spans_the_batch ? 1 : shape[0],
                           problem.kind == NormKind::layer ? 1 : shape[1], 1, 1};
  return {reference::groups_of(shape, statistics),
          reference::groups_of(shape, parameter_shape(problem).as_stored(Layout::nchw))};
}

struct Trial {
  int misalignment = 0;
  double mean = 0.5;           // of the input, whose spread is 1
  bool has_parameters = true;  // and their gradients, and running statistics unless they are needed
};

void check_norm(const NormProblem& problem, const Trial& trial = {}) {
  const ImageShape& shape = problem.shape;
  const DataType type = problem.type;
  INFO(describe_case(shape.as_stored(Layout::nchw), type, trial.misalignment)
       << " " << name_of(problem.layout) << ", kind " << static_cast<int>(problem.kind)
       << (problem.frozen ? ", frozen" : "") << (trial.has_parameters ? "" : ", no parameters"));
  const auto around = [](double mean, double spread, std::int64_t count, DataType stored,
                         Seed seed) {
    Values values = random_values(count, fp32, seed, spread);
    for (double& value : values) value = rounded_to(stored, value + mean);
    return values;
  };
  const double parameter_spread = trial.has_parameters ? 0.5 : 0;
  const Values x = around(trial.mean, 1, shape.size(), type, 1);
  const Values dy = around(0.1, 1, shape.size(), type, 2);
  const Values scale = around(1, parameter_spread, problem.parameter_count(), fp32, 3);
  const Values shift = around(0, parameter_spread, problem.parameter_count(), fp32, 4);
  const reference::Statistics running{around(trial.mean, 0.1, shape.channels, fp32, 5),
                                      around(1, 0.1, shape.channels, fp32, 6)};

  const auto parameters_of = [&](const Values& values) {
    return images_of(values, parameter_shape(problem), fp32, problem.layout, trial.misalignment);
  };
  const TrialTensor input = images_of(x, shape, type, problem.layout, trial.misalignment);
  const TrialTensor grad_output = images_of(dy, shape, type, problem.layout);
  const TrialTensor scales = parameters_of(scale), shifts = parameters_of(shift);
  const TrialTensor old_means = tensor_of(running.means, fp32);
  const TrialTensor old_variances = tensor_of(running.variances, fp32);
  TrialTensor output = blank_images(shape, type, problem.layout);
  TrialTensor grad_input = blank_images(shape, type, problem.layout, trial.misalignment);
  TrialTensor grad_scale = parameters_of(scale), grad_shift = parameters_of(shift);
  TrialTensor means = blank_tensor(problem.group_count(), fp32, trial.misalignment);
  TrialTensor inverses = blank_tensor(problem.group_count(), fp32);
  TrialTensor new_means = blank_tensor(shape.channels, fp32);
  TrialTensor new_variances = blank_tensor(shape.channels, fp32);
  const DeviceBuffer<std::byte> workspace(norm_workspace_bytes(problem));

  const bool has_running =
      is_frozen(problem) || (trial.has_parameters && problem.kind != NormKind::layer &&
                             shape.size() > problem.group_count());
  const auto optional = [&](const TrialTensor& tensor) {
    return trial.has_parameters ? floats_of(tensor) : nullptr;
  };
  const auto enqueue = [&](cudaStream_t stream) {
    const auto restored = [&](const TrialTensor& now, const TrialTensor& old) {
      CUDA_CHECK(cudaMemcpyAsync(now.data(), old.data(), old.size() * sizeof(float),
                                 cudaMemcpyDeviceToDevice, stream));
      return has_running ? floats_of(now) : nullptr;
    };
    norm_forward(problem,
                 {input.data(), output.data(), optional(scales), optional(shifts), floats_of(means),
                  floats_of(inverses), restored(new_means, old_means),
                  restored(new_variances, old_variances)},
                 workspace.data(), stream);
    norm_backward(
        problem,
        {input.data(), grad_output.data(), grad_input.data(), optional(scales), floats_of(means),
         floats_of(inverses), optional(grad_scale), optional(grad_shift)},
        workspace.data(), stream);
  };
  run_twice({&output, &grad_input, &grad_scale, &grad_shift, &means, &inverses, &new_means,
             &new_variances},
            enqueue);

  const reference::Norm norm = reference_for(problem);
  const reference::Statistics used = is_frozen(problem) ? running : norm.statistics(x);
  const auto gradients = norm.backward(x, used, is_frozen(problem), scale, dy);
  const double relative = rounding_of(type).relative;
  check_close(means, used.means, rounding_of(fp32));
  check_close(inverses, norm.inverse_deviations(used), {2e-6, 0});
  check_close(output, norm.forward(x, used, scale, shift), {relative, 3e-6});
  // The terms of dx cancel, and are as large as the inverse deviation.
  check_close(grad_input, gradients.input,
              {relative, 4e-6 * std::ranges::max(norm.inverse_deviations(used))});
  if (trial.has_parameters) {
    const Tolerance for_sums{2e-6, 3e-6 * std::sqrt(norm.parameters[0].size())};
    check_close(grad_scale, gradients.scale, for_sums);
    check_close(grad_shift, gradients.shift, for_sums);
  }
  const bool is_updated = has_running && !problem.frozen;
  const auto updated = is_updated ? norm.updated(running, used, problem.momentum) : running;
  check_close(new_means, updated.means, rounding_of(fp32));
  check_close(new_variances, updated.variances, rounding_of(fp32));
}

}  // namespace

TEST_CASE("the reference of normalisation agrees with PyTorch and with finite differences") {
  for (const StoredCase& stored : stored_cases("norm.txt")) {
    const NormProblem problem{.kind = all_kinds.at(static_cast<int>(stored.number("kind"))),
                              .shape = stored.image_shape("shape"),
                              .frozen = stored.number("frozen") != 0};
    INFO(stored.name << (problem.frozen ? ", frozen" : ""));
    const reference::Norm norm = reference_for(problem);
    const Values &x = stored["x"], &dy = stored["dy"];
    const Values &scale = stored["scale"], &shift = stored["shift"];
    const reference::Statistics running{stored["mean"], stored["variance"]};
    const auto used = [&](const Values& at) {
      return problem.frozen ? running : norm.statistics(at);
    };

    const auto gradients = norm.backward(x, used(x), problem.frozen, scale, dy);
    check_close(norm.forward(x, used(x), scale, shift), stored["y"], stored_digits);
    check_close(gradients.input, stored["dx"], stored_digits);
    check_close(gradients.scale, stored["dscale"], stored_digits);
    check_close(gradients.shift, stored["dshift"], stored_digits);
    if (problem.kind != NormKind::layer && !problem.frozen) {
      const auto updated = norm.updated(running, used(x), stored.number("momentum"));
      check_close(updated.means, stored["new_mean"], stored_digits);
      check_close(updated.variances, stored["new_variance"], stored_digits);
    }

    const auto of_x = [&](const Values& at) { return norm.forward(at, used(at), scale, shift); };
    const auto of_scale = [&](const Values& at) { return norm.forward(x, used(x), at, shift); };
    const auto of_shift = [&](const Values& at) { return norm.forward(x, used(x), scale, at); };
    check_close(gradients.input, numerical_gradient(of_x, x, dy), {0, 1e-6});
    check_close(gradients.scale, numerical_gradient(of_scale, scale, dy), {0, 1e-6});
    check_close(gradients.shift, numerical_gradient(of_shift, shift, dy), {0, 1e-6});
  }
}

TEST_CASE("each normalisation, in training and frozen") {
  for (const NormKind kind : all_kinds) {
    for (const Layout layout : all_layouts) {
      check_norm({kind, {3, 5, 7, 7}, fp32, layout});
      check_norm({kind, {19, 8, 2, 3}, DataType::fp16, layout});
      check_norm({kind, {2, 12, 3, 5}, DataType::bf16, layout}, {.misalignment = 1});
      check_norm({kind, {2, 1, 4, 4}, DataType::tf32, layout}, {.has_parameters = false});
      check_norm({kind, {7, 8, 2, 3}, DataType::fp16, layout, /*frozen=*/true});
    }
    check_norm({kind, {1, 1, 1, 1}});
  }
}

TEST_CASE("layer normalisation of many rows, and of long ones") {
  check_norm({NormKind::layer, {150, 260, 1, 1}});
  check_norm({NormKind::layer, {5, 8200, 1, 1}});
  check_norm({NormKind::layer, {300, 128, 1, 1}, DataType::fp16});
  check_norm({NormKind::layer, {17000, 4, 1, 1}});  // more blocks than can run at once
}

TEST_CASE("instance normalisation of NHWC planes that need a cluster") {
  check_norm({NormKind::instance, {3, 24, 31, 33}, DataType::bf16, Layout::nhwc});
  check_norm({NormKind::instance, {1, 4, 61, 63}, fp32, Layout::nhwc}, {.mean = 1e4});
}

TEST_CASE("normalisation is as accurate when the mean is 10,000 times the spread") {
  for (const NormKind kind : all_kinds) {
    check_norm({kind, {3, 4, 20, 21}, fp32, Layout::nhwc}, {.mean = 1e4});
    check_norm({kind, {3, 3, 19, 21}, fp32, Layout::nchw}, {.mean = -1e4});
  }
}

TEST_CASE("an empty batch has no gradients, and leaves the running statistics alone") {
  for (const NormKind kind : all_kinds) {
    const NormProblem problem{kind, {0, 2, 1, 1}};
    const TrialTensor running = tensor_of({3, 4}, fp32);
    const TrialTensor grad_scale = blank_tensor(2, fp32);
    norm_forward(problem, {.running_mean = floats_of(running)}, nullptr);
    norm_backward(problem, {.grad_scale = floats_of(grad_scale)}, nullptr);
    check_close(running, {3, 4});
    check_close(grad_scale, {0, 0});
  }
}

TEST_CASE("normalisation names what is wrong with its input") {
  using Catch::Matchers::ContainsSubstring;
  const DeviceBuffer<float> memory(64);
  float* const array = memory.data();
  const NormForwardTensors tracked{.input = array, .output = array, .running_variance = array};
  CHECK_THROWS_WITH(norm_workspace_bytes({.epsilon = -1}), ContainsSubstring("epsilon"));
  CHECK_THROWS_WITH(norm_workspace_bytes({.momentum = 2}), ContainsSubstring("momentum"));
  CHECK_THROWS_WITH(norm_workspace_bytes({.shape = {-1}}), ContainsSubstring("negative"));
  CHECK_THROWS_WITH(norm_forward({}, tracked, nullptr), ContainsSubstring("workspace"));
  CHECK_THROWS_WITH(norm_forward({}, tracked, array), ContainsSubstring("more than one element"));
  CHECK_THROWS_WITH(norm_forward({.frozen = true}, tracked, array),
                    ContainsSubstring("running mean"));
  CHECK_THROWS_WITH(norm_forward({NormKind::layer}, tracked, array),
                    ContainsSubstring("no running"));
  CHECK_THROWS_WITH(norm_backward({}, {array, array, array}, array),
                    ContainsSubstring("saved mean"));
}

TEST_CASE("each kernel of normalisation", "[racecheck][checked]") {
  check_norm({NormKind::batch, {2, 8, 3, 3}, DataType::fp16, Layout::nhwc});
  check_norm({NormKind::batch, {2, 3, 3, 3}, fp32, Layout::nchw, /*frozen=*/true});
  check_norm({NormKind::instance, {2, 3, 3, 3}});
  check_norm({NormKind::instance, {1, 24, 31, 31}, DataType::fp16, Layout::nhwc});
  check_norm({NormKind::layer, {3, 21, 1, 1}});
  check_norm({NormKind::layer, {3, 600, 1, 1}});
  check_norm({NormKind::layer, {45, 1032, 1, 1}, DataType::bf16});  // each slot is used again
}

TEST_CASE("normalisation of random shapes, and of groups that must be read twice", "[full]") {
  Dice dice(3);
  for (int trial = 0; trial < 300; ++trial) {
    const Extents lines = random_lines(dice);
    const ImageShape shape = dice(0, 1) == 0 ? ImageShape{lines[0], lines[2], 1, lines[1]}
                                             : ImageShape{lines[1], lines[2], lines[0], 1};
    check_norm({all_kinds[trial % 3], shape, stored_types[dice(0, 2)], all_layouts[trial % 2],
                dice(0, 3) == 0},
               {.misalignment = dice(0, 1) * dice(0, 7), .has_parameters = dice(0, 4) > 0});
  }
  for (const NormKind kind : all_kinds) {
    for (const Layout layout : all_layouts) {
      check_norm({kind, {2, 8, 250, 251}, fp32, layout}, {.mean = 1e4});
      check_norm({kind, {9, 16, 50, 50}, DataType::fp16, layout});
    }
  }
}
