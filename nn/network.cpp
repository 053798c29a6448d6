#include "nn/network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "nn/drawing.hpp"
#include "nn/fusion.hpp"

namespace warpbook::nn {
namespace {

// Enough to train and to test, each with a last batch that is short. More would only hold memory.
constexpr std::size_t most_routines = 4;

/// They depend on the name, so adding a layer leaves the others' as they were.
Tensor first_values(const Node& node, const ParameterSettings& settings, const Options& options) {
  Seed seed = options.seed;
  for (const unsigned char letter : node.name) seed = random_bits(seed, letter);
  std::vector<float> values(node.shape.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = settings.centre + settings.spread * (2 * random_fraction(seed, i) - 1);
  return {node.shape, std::move(values), settings.always_fp32 ? DataType::fp32 : options.type};
}

std::string state_name(const std::string& parameter, const std::string& name) {
  return parameter + "." + name;
}

void require_fit(const NamedTensors& own, const std::string& name, const Tensor& given) {
  if (!own.contains(name)) throw BadInput("the network has no " + name);
  require_shape(name, given.shape(), own.at(name).shape());
}

void require_fit(const NamedTensors& own, const NamedTensors& given) {
  for (const auto& [name, tensor] : own) {
    if (!given.contains(name)) throw BadInput(name + " is missing");
  }
  for (const auto& [name, tensor] : given) require_fit(own, name, tensor);
}

}  // namespace

Network::Network(const Module& model, const Shape& input, const Options& options)
    : output_(model.build(Scope(graph_), graph_.input("input", input)).node), options_(options) {
  make_parameters();
}

Network::Network(Graph graph, const Value& output, const Options& options)
    : graph_(std::move(graph)), output_(output.node), options_(options) {
  make_parameters();
}

void Network::make_parameters() {
  if (graph_[output_].op.as<Parameter>()) throw BadInput("a parameter cannot be the output itself");
  const OnDevice chosen(checked_device(options_.device));
  state_.step.seed = options_.seed;
  for (const int node : graph_.order(output_)) {
    if (const auto* parameter = graph_[node].op.as<Parameter>())
      state_.parameters.emplace(graph_[node].name,
                                first_values(graph_[node], parameter->settings, options_));
  }
}

void Network::train_with(const Polymorphic<Loss>& loss, Polymorphic<Optimizer> optimizer) {
  if (trainer_) throw BadInput("the network has a loss and an optimizer already");
  if (element_bytes(options_.type) != sizeof(float))
    throw Unsupported("training is in fp32 or tf32, not " + std::string(name_of(options_.type)));
  for (const int node : graph_.order(output_)) {
    if (graph_[node].op.as<Loss>())
      throw BadInput(graph_[node].label() + ": a loss can only be the one given to train_with");
  }
  set_learning_rate(optimizer->learning_rate());
  Graph graph = graph_;
  const Value predictions{output_, graph[output_].shape};
  const Value targets = graph.input("targets", loss->target_shape(predictions.shape));
  const int loss_node = graph.apply("loss", loss, {predictions, targets}).node;

  const OnDevice chosen(options_.device);
  for (const int node : graph_.order(output_)) {
    const auto* const parameter = graph_[node].op.as<Parameter>();
    if (!parameter || !parameter->settings.is_learned) continue;
    for (const std::string& name : optimizer->state_names())
      state_.optimizer.emplace(state_name(graph_[node].name, name), Tensor(graph_[node].shape));
  }
  trainer_ = {std::move(graph), loss_node, std::move(optimizer)};
}

void Network::set_learning_rate(float rate) {
  if (!std::isfinite(rate) || rate < 0)
    throw BadInput("a learning rate must be finite, and not negative");
  state_.step.learning_rate = rate;
}

const Tensor& Network::predict(const Inputs& inputs) {
  const OnDevice chosen(options_.device);
  run(routine_for(Task::predict, inputs), inputs);
  return predictions();
}

float Network::test(const Inputs& inputs, const Tensor& targets) {
  return loss_of(Task::test, inputs, targets);
}

float Network::differentiate(const Inputs& inputs, const Tensor& targets) {
  return loss_of(Task::differentiate, inputs, targets);
}

float Network::train(const Inputs& inputs, const Tensor& targets) {
  const float loss = loss_of(Task::train, inputs, targets);
  ++state_.step.number;
  return loss;
}

float Network::loss_of(Task task, Inputs inputs, const Tensor& targets) {
  if (!trainer_) throw BadInput("the network has no loss yet: call train_with first");
  const OnDevice chosen(options_.device);
  inputs.emplace_back(targets);
  Routine& routine = routine_for(task, inputs);
  trainer_->graph[trainer_->loss_node].op.as<Loss>()->check(
      targets, routine.execution.value(output_).shape());
  routine.step.upload({&state_.step, 1});
  run(routine, inputs);
  return routine.execution.value(trainer_->loss_node).values()[0];
}

Network::Routine& Network::routine_for(Task task, const Inputs& inputs) {
  has_results_ = false;
  const std::size_t expected = graph_.inputs().size();
  const std::size_t given = inputs.size() - (task == Task::predict ? 0 : 1);
  if (given != expected) {
    throw BadInput("the network takes " + std::to_string(expected) + " input tensors, not " +
                   std::to_string(given));
  }
  Shapes shapes;
  for (const Tensor& input : inputs) shapes.push_back(input.shape());
  const auto known = std::ranges::find_if(routines_, [&](const Routine& routine) {
    return routine.task == task && routine.shapes == shapes;
  });
  if (known != routines_.end()) {
    routines_.splice(routines_.begin(), routines_, known);
    return routines_.front();
  }
  const int last = task == Task::predict ? output_ : trainer_->loss_node;
  Graph graph = task == Task::predict ? graph_ : trainer_->graph;
  graph.reshape(shapes, last);
  if (routines_.size() == most_routines) routines_.pop_back();
  routines_.push_front(
      {task, shapes, Execution(std::move(graph), last, goes_back(task), options_.type)});
  return routines_.front();
}

void Network::run(Routine& routine, const Inputs& inputs) {
  Execution& execution = routine.execution;
  const bool is_training = goes_back(routine.task);
  const auto work = [&](cudaStream_t stream) {
    const Surroundings around{state_.parameters, options_, routine.step.data(), stream};
    execution.forward(around);
    if (is_training) execution.backward(around);
    if (routine.task == Task::train) update(routine, stream);
  };

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Tensor& input = execution.value(execution.graph().inputs()[i]);
    input.copy_from(inputs[i]);
    input.data();
  }
  // A replay runs no host code, and so asks no tensor for its data. Here we ask in its place, for
  // all that the host can see.
  execution.value(output_).mutable_data();
  if (routine.task != Task::predict) execution.value(trainer_->loss_node).mutable_data();
  for (auto& [name, parameter] : state_.parameters)
    is_training ? parameter.mutable_data() : parameter.data();
  if (is_training) {
    for (auto& [name, remembered] : state_.optimizer) remembered.mutable_data();
    for (const int node : execution.learned()) execution.gradient(node).mutable_data();
  }
  options_.replay ? routine.replay.run(work) : work(nullptr);
  has_results_ = true;
}

void Network::update(Routine& routine, cudaStream_t stream) {
  for (const int node : routine.execution.learned()) {
    const std::string& parameter = graph_[node].name;
    Tensor& weights = state_.parameters.at(parameter);
    std::vector<float*> remembered;
    for (const std::string& name : trainer_->optimizer->state_names())
      remembered.push_back(state_.optimizer.at(state_name(parameter, name)).mutable_data<float>());
    const Descent descent{weights.size(), weights.mutable_data<float>(),
                          routine.execution.gradient(node).data<float>(), routine.step.data()};
    trainer_->optimizer->update(descent, remembered, stream);
  }
}

const Tensor& Network::predictions() {
  if (routines_.empty() || !has_results_)
    throw BadInput("the network has made no pass yet, or refused the last");
  return routines_.front().execution.value(output_);
}

const Tensor& Network::gradient(const std::string& parameter) {
  if (routines_.empty() || !has_results_ || !goes_back(routines_.front().task))
    throw BadInput("the last pass made no gradients: call differentiate or train");
  Execution& execution = routines_.front().execution;
  for (const int node : execution.learned()) {
    if (graph_[node].name == parameter) return execution.gradient(node);
  }
  throw BadInput("the network learns no " + parameter);
}

Network Network::for_inference(DataType type) const {
  Model model{graph_, output_, state_.parameters};
  fuse(model);
  Options options = options_;
  options.type = type;
  Network fused(model.graph, {model.output, model.graph[model.output].shape}, options);
  for (auto& [name, parameter] : fused.state_.parameters)
    parameter.copy_from(model.parameters.at(name));
  return fused;
}

std::string Network::drawing() const {
  return trainer_ ? draw(trainer_->graph, trainer_->loss_node) : draw(graph_, output_);
}

void Network::set_parameter(const std::string& name, const Tensor& values) {
  require_fit(state_.parameters, name, values);
  state_.parameters.at(name).copy_from(values);
}

void Network::set_state(const State& state) {
  require_fit(state_.parameters, state.parameters);
  require_fit(state_.optimizer, state.optimizer);
  if (state.step.number < 0) throw BadInput("the number of steps must not be negative");
  set_learning_rate(state.step.learning_rate);
  for (const auto& [name, tensor] : state.parameters) state_.parameters.at(name).copy_from(tensor);
  for (const auto& [name, tensor] : state.optimizer) state_.optimizer.at(name).copy_from(tensor);
  state_.step = state.step;
}

}  // namespace warpbook::nn
