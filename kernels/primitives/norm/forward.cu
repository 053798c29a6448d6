// Layer and instance normalisation read a group once, and keep it on chip. A channel of a whole
// batch is too large for that, so batch normalisation reduces first, and then applies factors.
#include "kernels/primitives/elementwise/skeleton.cuh"
#include "kernels/primitives/norm/layer_rows.cuh"
#include "kernels/primitives/norm/moments.cuh"
#include "kernels/primitives/norm/passes.hpp"
#include "kernels/primitives/reduction/skeleton.cuh"
#include "kernels/primitives/reduction/strips.cuh"
#include "kernels/primitives/reduction/sums.cuh"

namespace warpbook {
namespace norm {
namespace {

using namespace reduction;

/// For each thread of layer_forward. A column takes three registers: x, the scale and the shift.
constexpr int forward_columns = 32;
/// A few rows pay for loading the parameters. Blocks that stayed longer would end further apart.
constexpr RowLimits forward_limits{.columns_per_thread = forward_columns, .turns = 6};

__device__ __forceinline__ void save(const NormForwardTensors& tensors, std::int64_t group,
                                     float mean, float inverse_deviation) {
  if (tensors.saved_mean != nullptr) tensors.saved_mean[group] = mean;
  if (tensors.saved_inverse_deviation != nullptr) {
    tensors.saved_inverse_deviation[group] = inverse_deviation;
  }
}

struct RunningStatistics {
  float* means;
  float* variances;
  float momentum;

  __host__ __device__ bool are_wanted() const { return means != nullptr || variances != nullptr; }

  __device__ __forceinline__ void update(std::int64_t channel, float mean, float variance) const {
    const float kept = 1 - momentum;
    if (means != nullptr) means[channel] = kept * means[channel] + momentum * mean;
    if (variances != nullptr) variances[channel] = kept * variances[channel] + momentum * variance;
  }
};

template <class Share, class Parameters>
__device__ __forceinline__ void rewrite_layer(const Share& share, const Moments& total, float gain,
                                              const Parameters& scale, const Parameters& shift) {
  const float offset = -total.residual * gain;
  share.rewrite([&](auto& piece) {
    const auto scales = scale.at(piece);
    const auto shifts = shift.at(piece);
    for (int i = 0; i < piece.size; ++i) {
      piece.x[i] =
          ((piece.x[i] - total.mean) * gain + offset) * scales.values[i] + shifts.values[i];
    }
  });
}

struct InstanceOutput {
  float mean, gain, offset;

  __device__ __forceinline__ float operator()(float x, float /*dy*/ = 0) const {
    return (x - mean) * gain + offset;
  }
};

/// For instances, and for layers that do not suit LayerRows.
struct Normalise {
  static constexpr int inputs = 1;
  using Summary = Moments;
  NormForwardTensors tensors;
  float epsilon;
  std::int64_t channels;  // or 0 if the parameters vary along a line, as a layer's do
  Sums<2>* records;       // each line's mean and unbiased variance, unless null
  float scale = 1, shift = 0;

  __device__ __forceinline__ void look_up(std::int64_t line) {
    if (channels == 0) return;
    const std::int64_t channel = line % channels;
    if (tensors.scale != nullptr) scale = tensors.scale[channel];
    if (tensors.shift != nullptr) shift = tensors.shift[channel];
  }

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    return Moments::of(share);
  }

  /// Saves the line's statistics. For a layer, the gain is just the inverse deviation.
  template <class Share>
  __device__ __forceinline__ InstanceOutput conclude(const Share& share,
                                                     const Summary& total) const {
    const float inverse_deviation = total.inverse_deviation(epsilon);
    if (share.leads) {
      save(tensors, share.line, total.mean, inverse_deviation);
      if (records != nullptr) records[share.line] = {total.mean, total.unbiased_variance()};
    }
    const float gain = inverse_deviation * scale;
    return {total.mean, gain, shift - total.residual * gain};
  }

  template <class Share>
  __device__ __forceinline__ void rewrite(const Share& share, const Summary& total) const {
    const InstanceOutput output = conclude(share, total);
    if (channels == 0) {
      return rewrite_layer(share, total, output.gain, Along(tensors.scale, share.first_position, 1),
                           Along(tensors.shift, share.first_position, 0));
    }
    share.rewrite([&](auto& piece) {
      for (float& x : piece.x) x = output(x);
    });
  }

  // For strips.cuh.
  template <class Share>
  __device__ __forceinline__ static float origin(const Share& share) {
    return share.sample();
  }
  __device__ __forceinline__ static Sums<2> terms(float d, float /*dy*/) { return {d, d * d}; }
  __device__ __forceinline__ static Summary summary_of(Sums<2> sums, float origin, float count) {
    return Moments::of_distances(count, origin, sums.of[0], sums.of[1]);
  }
};

/// With a row in registers a second sweep is cheap, and plain sums merge faster than Moments.
template <class T>
__global__ void __launch_bounds__(most_threads, 1)
    layer_forward(NormForwardTensors arrays, float epsilon, RowPlan plan, Tensors tensors) {
  const LayerRows<T, 1, forward_columns> rows(plan, tensors);
  const auto scale = rows.load(arrays.scale, 1);
  const auto shift = rows.load(arrays.shift, 0);
  const float count = plan.length;
  rows.for_each([&](const auto& row) {
    Sums<1> elements{};
    row.read([&](const auto& piece) {
      for (const float x : piece.x) elements.of[0] += x;
    });
    const float origin = __fdividef(rows.team.merge_for_all(elements).of[0], count);
    Sums<2> distances{};
    row.read([&](const auto& piece) {
      for (const float x : piece.x) {
        distances = merge(distances, {x - origin, (x - origin) * (x - origin)});
      }
    });
    const auto [sum, squares] = rows.team.merge_for_all(distances).of;
    const Moments total = Moments::of_distances(count, origin, sum, squares);
    const float inverse_deviation = total.inverse_deviation(epsilon);
    if (rows.team.member() == 0 && row.line < plan.rows) {
      save(arrays, row.line, total.mean, inverse_deviation);
    }
    rewrite_layer(row, total, inverse_deviation, scale, shift);
  });
}

/// As in PyTorch, instances' running statistics follow their averages over the batch.
struct AverageInstances {
  RunningStatistics running;
  float batch;

  __device__ __forceinline__ void finish(std::int64_t channel, const Sums<2>& total) const {
    running.update(channel, total.of[0] / batch, total.of[1] / batch);
  }
};

/// Turns a channel's statistics and parameters into the factors of ApplyFactors.
struct FindFactors {
  NormForwardTensors tensors;
  RunningStatistics running;
  float epsilon;
  bool frozen;
  float *means, *gains, *offsets;

  __device__ __forceinline__ void finish(std::int64_t channel, Moments total) const {
    if (frozen) {
      total = {1, running.means[channel], 0, running.variances[channel]};
    } else {
      running.update(channel, total.mean, total.unbiased_variance());
    }
    float gain = total.inverse_deviation(epsilon);
    save(tensors, channel, total.mean, gain);
    if (tensors.scale != nullptr) gain *= tensors.scale[channel];
    means[channel] = total.mean;
    gains[channel] = gain;
    offsets[channel] =
        (tensors.shift != nullptr ? tensors.shift[channel] : 0) - total.residual * gain;
  }
};

struct ApplyFactors {
  __device__ __forceinline__ float operator()(float x, elementwise::Factors<3> factors) const {
    const auto [mean, gain, offset] = factors.values;
    return (x - mean) * gain + offset;
  }
};

Plan plan_for_channels(const NormProblem& problem) {
  return {all_but_channels(problem.shape, problem.layout), problem.type, 1};
}

void normalise_channels(const NormProblem& problem, const NormForwardTensors& tensors,
                        const RunningStatistics& running, const Workspace& workspace,
                        cudaStream_t stream) {
  const FindFactors factors{tensors,
                            running,
                            problem.epsilon,
                            problem.frozen,
                            workspace.factors(0),
                            workspace.factors(1),
                            workspace.factors(2)};
  if (problem.frozen) {
    const Merging nothing = Merging::of_columns(0, problem.shape.channels);
    launch_merge<Moments>(nothing, factors, nullptr, Device::current(), stream);
  } else {
    run(plan_for_channels(problem), Normalise{}, factors, {tensors.input}, workspace.rest(),
        stream);
  }
  with_element_type(problem.type, [&](auto element) {
    using T = decltype(element);
    using namespace elementwise;
    apply<Order::backwards>(ApplyFactors{}, problem.shape.as_stored(problem.layout), stream,
                            Output<T>(tensors.output), Dense<T>(tensors.input),
                            Repeated<float, 3>{per_channel(problem.shape, problem.layout),
                                               {factors.means, factors.gains, factors.offsets}});
  });
}

void normalise_lines(const NormProblem& problem, const NormForwardTensors& tensors,
                     const RunningStatistics& running, const Workspace& workspace,
                     cudaStream_t stream) {
  const ImageShape& shape = problem.shape;
  const RewritePlan plan(lines_of(problem), problem.type, 1);
  const Tensors tiled(tensors.input, nullptr, tensors.output);
  const Device& device = plan.summarising.device;
  const auto rows = RowPlan::of(lines_of(problem), problem.type, forward_limits, device);
  if (problem.kind == NormKind::layer && rows && tiled.are_aligned) {
    return with_element_type(problem.type, [&](auto element) {
      launch(layer_forward<decltype(element)>, launch_shape(*rows), device, stream, tensors,
             problem.epsilon, *rows, tiled);
    });
  }
  const Normalise op{tensors, problem.epsilon, problem.kind == NormKind::layer ? 0 : shape.channels,
                     running.are_wanted() ? workspace.records<Sums<2>>() : nullptr};
  rewrite_in_strips(plan, op, tiled, workspace.rest(), stream);
  if (!running.are_wanted()) return;
  launch_merge(Merging::of_columns(shape.batch, shape.channels),
               AverageInstances{running, static_cast<float>(shape.batch)}, op.records, device,
               stream);
}

void check_running_statistics(const NormProblem& problem, const RunningStatistics& running) {
  if (problem.kind == NormKind::layer) {
    if (running.are_wanted()) throw BadInput("layer normalisation has no running statistics");
  } else if (problem.frozen) {
    require_array(running.means, "the running mean of a frozen normalisation");
    require_array(running.variances, "the running variance of a frozen normalisation");
  } else if (running.variances != nullptr && problem.shape.size() == problem.group_count()) {
    throw BadInput("a running variance needs groups of more than one element");
  }
}

}  // namespace

std::size_t forward_scratch_bytes(const NormProblem& problem) {
  if (has_channel_statistics(problem)) return plan_for_channels(problem).summaries_bytes();
  return RewritePlan(lines_of(problem), problem.type, 1).workspace_bytes();
}

}  // namespace norm

void norm_forward(const NormProblem& problem, const NormForwardTensors& tensors, void* workspace,
                  cudaStream_t stream) {
  using namespace norm;
  check_workspace(workspace, norm_workspace_bytes(problem));
  if (problem.shape.size() == 0) {
    clear(tensors.saved_mean, problem.group_count(), stream);
    return clear(tensors.saved_inverse_deviation, problem.group_count(), stream);
  }
  require_array(tensors.input, "the input");
  require_array(tensors.output, "the output");
  const RunningStatistics running{tensors.running_mean, tensors.running_variance, problem.momentum};
  check_running_statistics(problem, running);
  const auto normalise = has_channel_statistics(problem) ? normalise_channels : normalise_lines;
  normalise(problem, tensors, running, {problem, workspace}, stream);
}

}  // namespace warpbook
