#include "common/trial/conv_trial.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <limits>
#include <optional>
#include <thread>

#include "common/check.hpp"
#include "common/reference/activation.hpp"
#include "common/reference/conv.hpp"
#include "common/reference/conv_gradients.hpp"
#include "common/trial/trial_tensor.hpp"

namespace warpbook {
namespace {

// Up to these sizes, one core computes the whole reference in a fraction of a second.
constexpr std::int64_t most_whole_outputs = 1 << 20;
constexpr double most_whole_multiply_adds = 1 << 27;

/// A weight's gradient may sum millions of terms, and then fewer are sampled.
int samples_of(const ConvProblem& problem) {
  constexpr int most = 4096;
  if (problem.pass != Pass::wgrad) return most;
  constexpr double fewest = 384;  // with under 256 that differ, verify() would loosen its bound
  constexpr double affordable_terms = 1 << 27;
  return std::clamp<double>(affordable_terms / (problem.terms_per_result() + 1), fewest, most);
}

bool is_compared_whole(const ConvProblem& problem) {
  const std::int64_t outputs = problem.result().size();
  return outputs <= samples_of(problem) ||
         (outputs <= most_whole_outputs &&
          problem.shape.multiply_adds() <= most_whole_multiply_adds);
}

/// Indices of outputs, ascending. On each axis, one in eight is the first and one in eight the
/// last, since that is where padding and ragged tiles are. Every corner is among them.
std::vector<std::int64_t> sample_outputs(const ConvProblem& problem, Seed seed) {
  const Extents extents = problem.result().as_stored(Layout::nchw);
  const int sample_count = samples_of(problem);
  constexpr int corners = 1 << 4;
  constexpr int border_odds = 8;
  std::vector<std::int64_t> indices(sample_count);
  for (int sample = 0; sample < sample_count; ++sample) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const std::uint64_t bits = random_bits(seed, sample * extents.size() + axis);
      const std::uint64_t choice = sample < corners ? (sample >> axis) & 1 : bits % border_odds;
      const std::int64_t anywhere = bits / border_odds % extents[axis];
      const std::int64_t position = choice == 0 ? 0 : choice == 1 ? extents[axis] - 1 : anywhere;
      indices[sample] = indices[sample] * extents[axis] + position;
    }
  }
  std::sort(indices.begin(), indices.end());
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

/// Calls `work(i)` for each i below `count`, on as many cores as `multiply_adds` can keep busy.
template <class Work>
void in_parallel(std::size_t count, double multiply_adds, const Work& work) {
  constexpr double least_per_thread = 1 << 18;
  const double cores = std::max(1U, std::thread::hardware_concurrency());
  const std::size_t parts = std::clamp(multiply_adds / least_per_thread, 1.0, cores);
  const auto do_part = [&](std::size_t part) {
    for (std::size_t i = count * part / parts; i < count * (part + 1) / parts; ++i) work(i);
  };
  std::vector<std::future<void>> others;
  for (std::size_t part = 1; part < parts; ++part) {
    others.push_back(std::async(std::launch::async, do_part, part));
  }
  do_part(0);
  for (std::future<void>& other : others) other.get();
}

/// The host's view of an operand as stored. Random elements are worked out when they are read.
struct HostOperand {
  DataType type;
  std::int64_t size = 0;
  RandomValues random;
  std::vector<float> listed;

  bool empty() const { return size == 0; }
  float operator[](std::int64_t index) const {
    return listed.empty() ? rounded_to(type, random[index]) : listed[index];
  }

  /// A copy that lists its elements, if that is less work than `reads` reads.
  HostOperand prepared_for(double reads) const {
    constexpr int least_reads_per_element = 4;  // listing costs the memory's first touch, too
    HostOperand copy = *this;
    if (!listed.empty() || reads < static_cast<double>(size) * least_reads_per_element) return copy;
    copy.listed.resize(size);
    in_parallel(size, size, [&](std::size_t i) { copy.listed[i] = (*this)[i]; });
    return copy;
  }
};

struct Operand {
  TrialTensor device;
  HostOperand host;

  Operand(const TensorOrder& order, DataType type, int margin)
      : device(order, type, margin), host{type, order.size()} {}

  void fill(RandomValues values) {
    device.fill(values);
    host.random = values;
  }
  void upload(const std::vector<float>& values) {
    device.upload(values);
    host.listed = values;
    for (float& value : host.listed) value = rounded_to(host.type, value);
  }
};

struct Reference {
  std::vector<std::int64_t> samples;  // empty if every output is compared
  std::vector<Expected> outputs;

  std::size_t index_of(std::size_t i) const { return samples.empty() ? i : samples[i]; }
};

TensorOrder order_of(const ImageShape& shape, Layout layout) {
  return {shape.batch, shape.channels, shape.height * shape.width, layout};
}

Verdict failure(double bound, const Mismatch& wrong) {
  return {.error = std::numeric_limits<double>::infinity(), .bound = bound, .wrong = wrong};
}

}  // namespace

struct ConvTrial::State {
  ConvProblem problem;
  Activation activation;
  Operand input, weights, bias, residual;
  TrialTensor output;
  Seed sample_seed = 0;
  std::optional<Reference> known_reference;

  State(const ConvProblem& problem, bool with_bias, bool with_residual, Activation activation,
        int margin)
      : problem(problem),
        activation(activation),
        input(order_of(problem.input(), problem.layout), problem.type, margin),
        weights(order_of(problem.weights(), problem.layout), problem.type, margin),
        bias({with_bias ? problem.result().channels : 0, 1, 1, Layout::nchw}, problem.type, margin),
        residual(
            order_of(with_residual ? problem.result() : ImageShape{.batch = 0}, problem.layout),
            problem.type, margin),
        output(order_of(problem.result(), problem.layout), problem.type, margin) {}

  Expected expected_at(std::int64_t index, const HostOperand& host_input,
                       const HostOperand& host_weights) const {
    const ConvShape& shape = problem.shape;
    if (problem.pass == Pass::wgrad)
      return reference::wgrad_output(shape, host_input, host_weights, index);
    Expected sum = problem.pass == Pass::dgrad
                       ? reference::dgrad_output(shape, host_input, host_weights, index)
                       : reference::conv_output(shape, host_input, host_weights, index);
    const ImageShape result = problem.result();
    if (!bias.host.empty())
      sum.add(bias.host[index / result.width / result.height % result.channels]);
    if (!residual.host.empty()) sum.add(residual.host[index]);
    sum.value = reference::activate(activation, sum.value);
    return sum;
  }

  const Reference& reference() {
    if (known_reference) return *known_reference;
    Reference made;
    if (!is_compared_whole(problem)) made.samples = sample_outputs(problem, sample_seed);
    made.outputs.resize(made.samples.empty() ? output.size() : made.samples.size());
    const double reads = static_cast<double>(made.outputs.size()) * problem.terms_per_result();
    const HostOperand host_input = input.host.prepared_for(reads);
    const HostOperand host_weights = weights.host.prepared_for(reads);
    in_parallel(made.outputs.size(), reads, [&](std::size_t i) {
      made.outputs[i] = expected_at(made.index_of(i), host_input, host_weights);
    });
    return known_reference.emplace(std::move(made));
  }

  /// What is wrong outside the outputs that are compared, if anything.
  std::optional<Mismatch> stray_fault() {
    if (const std::optional<Mismatch> damage = output.damaged_margin()) return damage;
    if (reference().samples.empty()) return std::nullopt;
    const std::optional<std::int64_t> index = output.first_non_finite();
    if (!index) return std::nullopt;
    return Mismatch{static_cast<std::size_t>(*index), output.gather({*index}).front(),
                    expected_at(*index, input.host, weights.host).value};
  }

  Verdict compare_with(const std::vector<Expected>& expected, double bound) {
    CUDA_CHECK(cudaDeviceSynchronize());
    if (const std::optional<Mismatch> fault = stray_fault()) return failure(bound, *fault);
    const std::vector<std::int64_t>& samples = reference().samples;
    Verdict verdict = warpbook::verify(samples.empty() ? output.download() : output.gather(samples),
                                       expected, bound);
    if (verdict.wrong) verdict.wrong->index = reference().index_of(verdict.wrong->index);
    return verdict;
  }
};

ConvTrial::ConvTrial(const ConvProblem& problem, const RandomOperands& operands) {
  validate(problem.shape);
  state_ = std::make_unique<State>(problem, operands.with_bias, operands.with_residual,
                                   operands.activation, operands.misalignment);
  std::uint64_t stream = 0;  // each use of the seed draws from a sequence of its own
  for (Operand* operand : {&state_->input, &state_->weights, &state_->bias}) {
    operand->fill({random_bits(operands.seed, stream++), operands.small_integers});
  }
  state_->sample_seed = random_bits(operands.seed, stream++);
  state_->residual.fill({random_bits(operands.seed, stream), operands.small_integers});
}

ConvTrial::ConvTrial(const ConvProblem& problem, const std::vector<float>& input,
                     const std::vector<float>& weights, const std::vector<float>& bias,
                     const std::vector<float>& residual, Activation activation) {
  validate(problem.shape);
  state_ = std::make_unique<State>(problem, !bias.empty(), !residual.empty(), activation, 0);
  state_->input.upload(input);
  state_->weights.upload(weights);
  state_->bias.upload(bias);
  state_->residual.upload(residual);
}

ConvTrial::ConvTrial(ConvTrial&&) noexcept = default;
ConvTrial& ConvTrial::operator=(ConvTrial&&) noexcept = default;
ConvTrial::~ConvTrial() = default;

ConvTensors ConvTrial::tensors() const {
  return {state_->input.device.data(), state_->weights.device.data(),  state_->bias.device.data(),
          state_->output.data(),       state_->residual.device.data(), state_->activation};
}

void ConvTrial::clear_output() {
  CUDA_CHECK(cudaDeviceSynchronize());  // a kernel on another stream may still be writing it
  state_->output.fill_with_nan();
}

std::vector<float> ConvTrial::download_output() const {
  CUDA_CHECK(cudaDeviceSynchronize());
  return state_->output.download();
}

Verdict ConvTrial::verify(double bound) const {
  return state_->compare_with(state_->reference().outputs, bound);
}

Verdict ConvTrial::verify_exact() const {
  std::vector<Expected> rounded = state_->reference().outputs;
  for (Expected& expected : rounded)
    expected.value = rounded_to(state_->problem.type, expected.value);
  return state_->compare_with(rounded, 0);
}

}  // namespace warpbook
