// An operator computes one tensor from others, and passes gradients back. To add one, derive from
// it.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <string>
#include <vector>

#include "kernels/primitives/training_step.hpp"
#include "nn/options.hpp"
#include "nn/tensor.hpp"

namespace warpbook::nn {

using Shapes = std::vector<Shape>;

/// Device memory that all operators share, and in which none may leave anything for later.
class Workspace {
 public:
  void* reserve(std::size_t bytes) {
    if (bytes > memory_.size()) memory_ = DeviceBuffer<std::byte>(bytes);
    return memory_.data();
  }

 private:
  DeviceBuffer<std::byte> memory_;
};

/// What an operator works on. Both of its passes get the same.
struct Call {
  std::vector<Tensor*> inputs;
  Tensor& output;
  cudaStream_t stream;
  Workspace& workspace;
  const Options& options;
  bool is_training;
  const TrainingStep* step;  // in device memory, and meaningful in training
  int node;                  // which tells this operator from the network's others

  const Tensor& input(std::size_t index) const { return *inputs.at(index); }
};

/// The gradients of the loss with respect to an operator's tensors.
struct Gradients {
  const Tensor& output;
  std::vector<Tensor*> inputs;
  std::vector<bool> is_wanted;  // of each input. The others may be written or left

  Tensor& input(std::size_t index) const { return *inputs.at(index); }
};

/// A network copies an operator for each kind of pass and each size of batch. A copy always meets
/// the same shapes, so it may keep plans, and tensors for its backward pass.
///
/// A pass puts its work on `call.stream`. It may allocate the first time. The second time it is
/// captured in a CUDA graph, and so must not wait for the device, nor read values() on the host.
class Operator {
 public:
  virtual ~Operator() = default;

  virtual std::string kind() const = 0;
  /// Throws BadInput if the inputs do not fit; the graph adds the layer's name.
  virtual Shape output_shape(const Shapes& inputs) const = 0;
  virtual void forward(const Call& call) = 0;
  /// Overwrites the inputs' gradients. Where several operators read a tensor, the network adds up.
  virtual void backward(const Call& call, const Gradients& gradients) = 0;
};

struct SequenceShape {
  int steps, batch, channels;
};

// These throw BadInput, for output_shape().
void require_inputs(const Shapes& inputs, std::size_t least, std::size_t most);
void require_shape(const std::string& name, const Shape& actual, const Shape& expected);
/// `channels` are those that the weights take.
void require_channels(const Shape& x, std::int64_t channels);
/// The one input of an operator that takes no more.
const Shape& only_input(const Shapes& inputs);
ImageShape require_images(const Shape& shape);
SequenceShape require_sequences(const Shape& shape);

}  // namespace warpbook::nn
