// The backward pass of each kind of normalisation. gradient.cuh has the formulas.
#include <algorithm>

#include "kernels/primitives/elementwise/skeleton.cuh"
#include "kernels/primitives/norm/gradient.cuh"
#include "kernels/primitives/norm/layer_backward.cuh"
#include "kernels/primitives/norm/passes.hpp"
#include "kernels/primitives/reduction/skeleton.cuh"
#include "kernels/primitives/reduction/strips.cuh"

namespace warpbook {
namespace norm {
namespace {

using namespace reduction;

struct Group {
  float mean, inverse_deviation;
  float scale;  // 1 for a layer, whose scale varies
};

/// The saved statistics and the scale, and how to find a line's among them.
struct Groups {
  const float *means, *inverse_deviations, *scales;
  float inverse_count;  // of a group's elements
  NormKind kind;        // frozen instances count as a batch
  std::int64_t channels;
  std::int64_t lines_in_a_run = 1;  // so many neighbouring lines are in the same channel

  Groups(const NormProblem& problem, const NormBackwardTensors& tensors)
      : means(tensors.saved_mean),
        inverse_deviations(tensors.saved_inverse_deviation),
        scales(tensors.scale),
        inverse_count(static_cast<double>(problem.group_count()) / problem.shape.size()),
        kind(has_channel_statistics(problem) ? NormKind::batch : problem.kind),
        channels(problem.shape.channels) {}

  __device__ __forceinline__ std::int64_t of_line(std::int64_t line) const {
    return kind == NormKind::batch ? line / lines_in_a_run % channels : line;
  }
  __device__ __forceinline__ Group operator[](std::int64_t group) const {
    const bool has_one_scale = scales != nullptr && kind != NormKind::layer;
    const std::int64_t channel = kind == NormKind::instance ? group % channels : group;
    return {means[group], inverse_deviations[group], has_one_scale ? scales[channel] : 1};
  }
  __device__ __forceinline__ GroupGradient gradient(const Group& group,
                                                    const GradientSums& sums) const {
    return {sums, inverse_count, group.mean, group.inverse_deviation, group.scale};
  }
};

struct Differentiate {
  static constexpr int inputs = 2;
  using Summary = GradientSums;
  Groups groups;
  // What the parameters' gradients will need of each line, unless null.
  ParameterSums* instance_records = nullptr;
  Standardiser* layer_records = nullptr;
  Group group{};

  __device__ __forceinline__ void look_up(std::int64_t line) {
    group = groups[groups.of_line(line)];
  }

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    if (groups.kind != NormKind::layer) return gradient_sums(share, group.mean, Ones{});
    return gradient_sums(share, group.mean, Along(groups.scales, share.first_position, 1));
  }

  /// Keeps the line's record.
  template <class Share>
  __device__ __forceinline__ InputGradient conclude(const Share& share,
                                                    const Summary& total) const {
    const GroupGradient line = groups.gradient(group, total);
    if (share.leads && instance_records != nullptr) instance_records[share.line] = line.parameters;
    if (share.leads && layer_records != nullptr) layer_records[share.line] = line.standardised;
    return line.input;
  }

  template <class Share>
  __device__ __forceinline__ void rewrite(const Share& share, const Summary& total) const {
    const InputGradient input = conclude(share, total);
    const auto rewrite_with = [&](const auto& scale) {
      share.rewrite([&](auto& piece) {
        const auto scales = scale.at(piece);
        for (int i = 0; i < piece.size; ++i) {
          piece.x[i] = input(piece.x[i], piece.dy[i] * scales.values[i]);
        }
      });
    };
    if (groups.kind != NormKind::layer) return rewrite_with(Ones{});
    rewrite_with(Along(groups.scales, share.first_position, 1));
  }

  // For strips.cuh.
  template <class Share>
  __device__ __forceinline__ float origin(const Share& /*share*/) const {
    return group.mean;
  }
  __device__ __forceinline__ static Summary terms(float d, float dy) { return {dy, dy * d, d}; }
  __device__ __forceinline__ static Summary summary_of(const Summary& sums, float /*origin*/,
                                                       float /*count*/) {
    return sums;
  }
};

/// For layers that FusedLayerBackward cannot take. Here a line runs down the batch.
struct SumLayerParameters {
  static constexpr int inputs = 2;
  using Summary = ParameterSums;
  const Standardiser* rows;

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    const Standardiser* first_row = rows + share.first_position;
    Summary sums{};
    share.read([&](const auto& piece) {
      for (int i = 0; i < piece.size; ++i) {
        const Standardiser standardised = first_row[piece.position + i * piece.step];
        sums = merge(sums, {piece.dy[i] * standardised(piece.x[i]), piece.dy[i]});
      }
    });
    return sums;
  }
};

/// With constant statistics dx depends on no sum, so one reading does everything.
struct DifferentiateFrozen : RewritesAtOnce {
  static constexpr int inputs = 2;
  using Summary = ParameterSums;
  Groups groups;
  Group channel{};

  __device__ __forceinline__ void look_up(std::int64_t line) {
    channel = groups[groups.of_line(line)];
  }

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    const float gain = channel.inverse_deviation * channel.scale;
    Summary sums{};
    share.rewrite([&](auto& piece) {
      for (int i = 0; i < piece.size; ++i) {
        sums = merge(sums, {piece.dy[i] * (piece.x[i] - channel.mean), piece.dy[i]});
        piece.x[i] = piece.dy[i] * gain;
      }
    });
    return {sums.of[0] * channel.inverse_deviation, sums.of[1]};
  }
};

/// Turns a channel's sums into its parameters' gradients, and the factors of ApplyFactors.
struct FindFactors {
  Groups groups;
  StoreParameterGradients parameters;
  float *gains, *slopes, *offsets;

  __device__ __forceinline__ void finish(std::int64_t channel, const GradientSums& total) const {
    const GroupGradient gradient = groups.gradient(groups[channel], total);
    parameters.finish(channel, gradient.parameters);
    gains[channel] = gradient.input.gain;
    slopes[channel] = gradient.input.slope;
    offsets[channel] = gradient.input.offset;
  }
};

struct ApplyFactors {
  __device__ __forceinline__ float operator()(float x, float dy,
                                              elementwise::Factors<4> factors) const {
    const auto [mean, gain, slope, offset] = factors.values;
    return InputGradient{mean, gain, slope, offset}(x, dy);
  }
};

Plan plan_for_channels(const NormProblem& problem) {
  return {all_but_channels(problem.shape, problem.layout), problem.type, 2};
}

Plan plan_for_layer_parameters(const NormProblem& problem) {
  return {{{problem.shape.batch, true}, {problem.parameter_count(), false}}, problem.type, 2};
}

void differentiate_channels(const NormProblem& problem, const NormBackwardTensors& arrays,
                            const Workspace& workspace, cudaStream_t stream) {
  const Tensors tensors(arrays.input, arrays.grad_output, arrays.grad_input);
  const StoreParameterGradients parameters{arrays.grad_scale, arrays.grad_shift};
  const Plan plan = plan_for_channels(problem);
  Groups groups(problem, arrays);
  if (groups.channels > 1) groups.lines_in_a_run = plan.merging.kept.strides[0];
  if (problem.frozen) {
    return run(plan, DifferentiateFrozen{{}, groups}, parameters, tensors, workspace.rest(),
               stream);
  }
  const FindFactors factors{groups, parameters, workspace.factors(0), workspace.factors(1),
                            workspace.factors(2)};
  run(plan, Differentiate{groups}, factors, tensors, workspace.rest(), stream);
  with_element_type(problem.type, [&](auto element) {
    using T = decltype(element);
    using namespace elementwise;
    apply<Order::backwards>(
        ApplyFactors{}, problem.shape.as_stored(problem.layout), stream,
        Output<T>(arrays.grad_input), Dense<T>(arrays.input), Dense<T>(arrays.grad_output),
        Repeated<float, 4>{per_channel(problem.shape, problem.layout),
                           {groups.means, factors.gains, factors.slopes, factors.offsets}});
  });
}

void differentiate_lines(const NormProblem& problem, const NormBackwardTensors& arrays,
                         const Workspace& workspace, cudaStream_t stream) {
  const Tensors tensors(arrays.input, arrays.grad_output, arrays.grad_input);
  const StoreParameterGradients parameters{arrays.grad_scale, arrays.grad_shift};
  Differentiate op{{problem, arrays}};
  if (problem.kind == NormKind::layer) {
    const FusedLayerBackward fused(lines_of(problem), problem.type);
    if (fused.is_possible() && tensors.are_aligned)
      return fused.run(arrays, workspace.rest(), stream);
    if (parameters.are_wanted()) op.layer_records = workspace.records<Standardiser>();
  } else if (parameters.are_wanted()) {
    op.instance_records = workspace.records<ParameterSums>();
  }
  const RewritePlan plan(lines_of(problem), problem.type, 2);
  rewrite_in_strips(plan, op, tensors, workspace.rest(), stream);

  if (op.layer_records != nullptr) {
    run(plan_for_layer_parameters(problem), SumLayerParameters{op.layer_records}, parameters,
        tensors, workspace.rest(), stream);
  } else if (op.instance_records != nullptr) {
    launch_merge(Merging::of_columns(problem.shape.batch, problem.shape.channels), parameters,
                 op.instance_records, plan.summarising.device, stream);
  }
}

}  // namespace

std::size_t backward_scratch_bytes(const NormProblem& problem) {
  if (has_channel_statistics(problem)) return plan_for_channels(problem).summaries_bytes();
  const std::size_t for_lines = RewritePlan(lines_of(problem), problem.type, 2).workspace_bytes();
  if (problem.kind != NormKind::layer) return for_lines;
  const FusedLayerBackward fused(lines_of(problem), problem.type);
  return std::max({for_lines, plan_for_layer_parameters(problem).summaries_bytes(),
                   fused.is_possible() ? fused.workspace_bytes() : 0});
}

}  // namespace norm

void norm_backward(const NormProblem& problem, const NormBackwardTensors& tensors, void* workspace,
                   cudaStream_t stream) {
  using namespace norm;
  check_workspace(workspace, norm_workspace_bytes(problem));
  if (problem.shape.size() == 0) {
    clear(tensors.grad_scale, problem.parameter_count(), stream);
    return clear(tensors.grad_shift, problem.parameter_count(), stream);
  }
  require_array(tensors.input, "the input");
  require_array(tensors.grad_output, "the output's gradient");
  require_array(tensors.grad_input, "the input's gradient");
  require_array(tensors.saved_mean, "the saved mean");
  require_array(tensors.saved_inverse_deviation, "the saved inverse deviation");
  const auto differentiate =
      has_channel_statistics(problem) ? differentiate_channels : differentiate_lines;
  differentiate(problem, tensors, {problem, workspace}, stream);
}

}  // namespace warpbook
