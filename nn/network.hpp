// A graph with its parameters: what is trained, tested and saved.
//
//   Network network(Sequential().add(Linear(64)).add(Relu()).add(Linear(10)), {32, 784});
//   network.train_with(CrossEntropy(), Adam(1e-3F));
//   for (const auto& [images, labels] : batches) network.train({images}, labels);
//   const std::vector<float> logits = network.predict({images}).values();
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "nn/execution.hpp"
#include "nn/loss.hpp"
#include "nn/module.hpp"
#include "nn/optimizer.hpp"
#include "nn/replay.hpp"

namespace warpbook::nn {

using Inputs = std::vector<std::reference_wrapper<const Tensor>>;

/// All that training changes. A network that is given it goes on to the same bits.
struct State {
  NamedTensors parameters;
  NamedTensors optimizer;  // with names such as "conv1.weight.exp_avg"
  TrainingStep step;
};

/// A copy shares nothing with its original. A tensor that a call returns is valid until the next.
class Network {
 public:
  Network(const Module& model, const Shape& input, const Options& options = {});
  /// For a graph of several inputs.
  Network(Graph graph, const Value& output, const Options& options = {});

  /// Needed, once, for all passes but `predict`.
  void train_with(const Polymorphic<Loss>& loss, Polymorphic<Optimizer> optimizer);
  void set_learning_rate(float rate);

  // A pass takes a batch of any size. The first two use running statistics, and no dropout.

  /// Returns without waiting for the device, as reading the result then will.
  const Tensor& predict(const Inputs& inputs);
  /// The loss. The outputs are in predictions().
  float test(const Inputs& inputs, const Tensor& targets);
  /// The loss in training, and its gradient(), without a step. Running statistics do move.
  float differentiate(const Inputs& inputs, const Tensor& targets);
  /// One step. Returns the loss before it.
  float train(const Inputs& inputs, const Tensor& targets);

  // Of the last pass.
  const Tensor& predictions();
  const Tensor& gradient(const std::string& parameter);

  /// A copy that only predicts, in as few kernels as it can: see fusion.hpp.
  Network for_inference(DataType type) const;
  /// The graph as an SVG document.
  std::string drawing() const;

  const Graph& graph() const { return graph_; }
  int output_node() const { return output_; }
  const State& state() const { return state_; }
  /// Null before train_with.
  const Optimizer* optimizer() const { return trainer_ ? &*trainer_->optimizer : nullptr; }

  // These throw BadInput, and change nothing, unless the names and shapes are the network's.
  void set_parameter(const std::string& name, const Tensor& values);
  void set_state(const State& state);

 private:
  enum class Task { predict, test, differentiate, train };
  static bool goes_back(Task task) { return task == Task::differentiate || task == Task::train; }

  struct Trainer {
    Graph graph;  // the network's, and then the targets and the loss
    int loss_node;
    Polymorphic<Optimizer> optimizer;
  };

  /// A task, made ready for inputs of some shapes.
  struct Routine {
    Task task;
    Shapes shapes;
    Execution execution;
    DeviceBuffer<TrainingStep> step{1};
    Replay replay{};
  };

  /// The latest first. A CUDA graph knows its tensors by address, so a copy starts with none.
  struct Routines : std::list<Routine> {
    Routines() = default;
    Routines(const Routines&) : list() {}  // NOLINT(bugprone-copy-constructor-init)
    Routines& operator=(const Routines&) { return *this = Routines(); }
    Routines(Routines&&) = default;
    Routines& operator=(Routines&&) = default;
    ~Routines() = default;
  };

  void make_parameters();
  Routine& routine_for(Task task, const Inputs& inputs);
  float loss_of(Task task, Inputs inputs, const Tensor& targets);
  void run(Routine& routine, const Inputs& inputs);
  void update(Routine& routine, cudaStream_t stream);

  Graph graph_;
  int output_;
  Options options_;
  State state_;
  std::optional<Trainer> trainer_;
  Routines routines_;
  bool has_results_ = false;  // false if the latest routine was refused before it could run
};

}  // namespace warpbook::nn
