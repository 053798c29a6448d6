#include "cli/bench/primitives/rows.hpp"
#include "common/reference/norm.hpp"
#include "kernels/primitives/norm.hpp"

namespace warpbook::bench::primitives {
namespace {

const Sample channels{{1}};
const Sample of_each_parameter{{0}};

/// One row's operation. The fields are those of a NormProblem.
struct Normalisation {
  NormKind kind;
  Extents extents;
  bool frozen = false;

  NormProblem problem(const Operands& make) const {
    return {kind, as_images(extents), make.type(), make.layout(), frozen};
  }
  bool reads_twice() const { return kind == NormKind::batch && !frozen; }

  /// Whole groups, and the parameters that go with them.
  Sample sample() const { return kind == NormKind::layer ? Sample{{0}} : channels; }
  Sample parameter_sample() const { return kind == NormKind::layer ? Sample{} : of_each_parameter; }

  reference::Norm reference_on(const Sample& taken) const {
    const ImageShape shape = as_images(taken.of(extents));
    const Extents all = shape.as_stored(Layout::nchw);
    const Extents groups{kind == NormKind::batch ? 1 : shape.batch,
                         kind == NormKind::layer ? 1 : shape.channels, 1, 1};
    return {reference::groups_of(all, groups),
            reference::groups_of(all, {1, shape.channels, 1, 1})};
  }
};

/// What a forward pass kept for the backward one, as the reference takes it.
reference::Statistics statistics_from(const Values& means, Values inverse_deviations) {
  for (double& value : inverse_deviations) value = 1 / (value * value) - reference::Norm{}.epsilon;
  return {means, inverse_deviations};
}

Trial forward(const Normalisation& norm, bool is_training, Operands& make) {
  const NormProblem problem = norm.problem(make);
  const Tensor x = make.input(norm.extents);
  const Tensor y = make.output(norm.extents);
  const Tensor scale = make.parameters(problem.parameter_count());
  const Tensor shift = make.parameters(problem.parameter_count());
  if (norm.reads_twice()) make.read_again(x);
  NormForwardTensors tensors{x.data(), y.data(), scale.floats(), shift.floats()};

  std::vector<Tensor> running;
  if (norm.kind == NormKind::batch) {
    running = {make.parameters(problem.shape.channels), make.parameters(problem.shape.channels)};
    tensors.running_mean = running[0].floats();
    tensors.running_variance = running[1].floats();
  }
  if (is_training) {
    tensors.saved_mean = make.float_output(problem.group_count()).floats();
    tensors.saved_inverse_deviation = make.float_output(problem.group_count()).floats();
    for (const Tensor& updated : running) make.counted(updated);
  }
  void* workspace = make.workspace(norm_workspace_bytes(problem));

  return {[=](cudaStream_t stream) { norm_forward(problem, tensors, workspace, stream); },
          [=]() -> Expectations {
            const reference::Norm exact = norm.reference_on(norm.sample());
            const Sample some = norm.parameter_sample();
            const Values inputs = x.at(norm.sample());
            const reference::Statistics used =
                norm.frozen ? reference::Statistics{running[0].at(some), running[1].at(some)}
                            : exact.statistics(inputs);
            return {{"y", y, norm.sample(),
                     exact.forward(inputs, used, scale.at(some), shift.at(some))}};
          }};
}

Trial backward(const Normalisation& norm, Operands& make) {
  const NormProblem problem = norm.problem(make);
  const Tensor x = make.input(norm.extents);
  const Tensor dy = make.input(norm.extents);
  const Tensor dx = make.output(norm.extents);
  const Tensor scale = make.parameters(problem.parameter_count());
  const Tensor grad_scale = make.float_output(problem.parameter_count());
  const Tensor grad_shift = make.float_output(problem.parameter_count());
  const Tensor means = make.parameters(problem.group_count());  // if frozen, any will do
  const Tensor inverses = make.parameters(problem.group_count());
  if (norm.reads_twice()) {
    make.read_again(x);
    make.read_again(dy);
  }
  void* workspace = make.workspace(norm_workspace_bytes(problem));
  if (!norm.frozen) {
    const Tensor y = make.uncounted(norm.extents);
    norm_forward(problem, {x.data(), y.data(), nullptr, nullptr, means.floats(), inverses.floats()},
                 workspace);
  }

  const NormBackwardTensors tensors{
      x.data(),       dy.data(),         dx.data(),           scale.floats(),
      means.floats(), inverses.floats(), grad_scale.floats(), grad_shift.floats()};
  return {[=](cudaStream_t stream) { norm_backward(problem, tensors, workspace, stream); },
          [=]() -> Expectations {
            const reference::Norm exact = norm.reference_on(norm.sample());
            const Sample some = norm.parameter_sample();
            const Values inputs = x.at(norm.sample());
            const reference::Statistics used =
                norm.frozen ? statistics_from(means.at(some), inverses.at(some))
                            : exact.statistics(inputs);
            const reference::NormGradients of_groups =
                exact.backward(inputs, used, norm.frozen, scale.at(some), dy.at(norm.sample()));

            // A layer's parameters cut across its groups, so they need a sample of their own.
            const reference::NormGradients of_channels =
                norm.kind != NormKind::layer
                    ? of_groups
                    : norm.reference_on(channels).backward(
                          x.at(channels), statistics_from(means.at({}), inverses.at({})), true,
                          scale.at(of_each_parameter), dy.at(channels));
            return {{"dx", dx, norm.sample(), of_groups.input},
                    {"the scale's gradient", grad_scale, of_each_parameter, of_channels.scale},
                    {"the shift's gradient", grad_shift, of_each_parameter, of_channels.shift}};
          }};
}

void add_passes(Table& table, const std::string& name, NormKind kind, const Extents& shape) {
  const Normalisation training{kind, table.sized(shape)};
  const Normalisation inference{kind, training.extents, /*frozen=*/kind == NormKind::batch};
  const auto add = [&](const char* pass, const SetUp& set_up) {
    table.add_in_each_layout(name + pass, training.extents, "", set_up);
  };
  add(".forward", [=](Operands& make) { return forward(training, true, make); });
  add(".backward", [=](Operands& make) { return backward(training, make); });
  add(".inference", [=](Operands& make) { return forward(inference, false, make); });
  if (inference.frozen) {
    add(".frozen_backward", [=](Operands& make) { return backward(inference, make); });
  }
}

}  // namespace

void add_normalisation(Table& table) {
  add_passes(table, "batch_norm.early", NormKind::batch, shapes::resnet_early);
  add_passes(table, "batch_norm.late", NormKind::batch, shapes::resnet_late);
  add_passes(table, "instance_norm", NormKind::instance, shapes::style_transfer);
  add_passes(table, "layer_norm.narrow", NormKind::layer, shapes::bert_tokens);
  add_passes(table, "layer_norm.wide", NormKind::layer, shapes::wide_tokens);
}

}  // namespace warpbook::bench::primitives
