#include "cli/bench/sequences/cudnn_rnn.hpp"

#include <array>
#include <memory>
#include <string>
#include <utility>

#include "cli/bench/cudnn/library.hpp"
#include "cli/bench/sequences/verdicts.hpp"
#include "common/buffer.hpp"

/// A new descriptor of that kind, such as Tensor, which destroys itself.
#define CUDNN_DESCRIPTOR(Kind)                                   \
  make_descriptor(CUDNN_FUNCTION(cudnnCreate##Kind##Descriptor), \
                  CUDNN_FUNCTION(cudnnDestroy##Kind##Descriptor))

namespace warpbook::bench::sequences {
namespace {

using cudnn::Shared;

constexpr std::pair<cudnnRNNAlgo_t, const char*> algorithms[] = {
    {CUDNN_RNN_ALGO_STANDARD, "standard"},
    {CUDNN_RNN_ALGO_PERSIST_STATIC, "persist_static"},
    {CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H, "persist_static_small_h"},
    {CUDNN_RNN_ALGO_PERSIST_DYNAMIC, "persist_dynamic"}};

template <class Raw>
Shared<Raw> make_descriptor(cudnnStatus_t (*create)(Raw*), cudnnStatus_t (*destroy)(Raw)) {
  Raw raw = nullptr;
  cudnn::check(create(&raw), "creating a descriptor");
  return {raw, destroy};
}

cudnnRNNMode_t mode_of(Cell cell) {
  if (cell == Cell::lstm) return CUDNN_LSTM;
  if (cell == Cell::gru) return CUDNN_GRU;
  return cell == Cell::rnn_tanh ? CUDNN_RNN_TANH : CUDNN_RNN_RELU;
}

/// The default lets tensor cores round floats to tf32.
cudnnMathType_t math_for(DataType type) {
  if (type == DataType::fp32) return CUDNN_FMA_MATH;
  return type == DataType::tf32 ? CUDNN_DEFAULT_MATH : CUDNN_TENSOR_OP_MATH;
}

/// One algorithm in one precision. Its calls throw cudnn::Error.
class Network {
 public:
  Network(const RecurrentProblem& problem, cudnnRNNAlgo_t algorithm, cudnnDataType_t precision)
      : problem_(problem), lengths_(problem.batch, problem.steps), device_lengths_(lengths_) {
    CUDNN_CALL(cudnnSetDropoutDescriptor, dropout_.get(), handle_.get(), /*dropout=*/0,
               /*states=*/nullptr, 0, /*seed=*/0);
    CUDNN_CALL(cudnnSetRNNDescriptor_v8, rnn_.get(), algorithm, mode_of(problem.cell),
               CUDNN_RNN_DOUBLE_BIAS,
               problem.is_bidirectional ? CUDNN_BIDIRECTIONAL : CUDNN_UNIDIRECTIONAL,
               CUDNN_LINEAR_INPUT, stored(), precision, math_for(problem.type), problem.inputs,
               problem.hidden,
               /*projSize, for none=*/problem.hidden, problem.layers, dropout_.get(),
               CUDNN_RNN_PADDED_IO_DISABLED);
    if (algorithm == CUDNN_RNN_ALGO_PERSIST_DYNAMIC)
      CUDNN_CALL(cudnnBuildRNNDynamic, handle_.get(), rnn_.get(), problem.batch);

    describe_sequences(input_.get(), problem.inputs);
    describe_sequences(output_.get(), problem.outputs());
    const std::array extents{problem.sweeps(), problem.batch, problem.hidden};
    const std::array strides{problem.batch * problem.hidden, problem.hidden, 1};
    CUDNN_CALL(cudnnSetTensorNdDescriptor, state_.get(), stored(), extents.size(), extents.data(),
               strides.data());

    std::size_t workspace_bytes = 0, reserve_bytes = 0;
    CUDNN_CALL(cudnnGetRNNTempSpaceSizes, handle_.get(), rnn_.get(), CUDNN_FWD_MODE_INFERENCE,
               input_.get(), &workspace_bytes, &reserve_bytes);
    workspace_ = DeviceBuffer<std::byte>(workspace_bytes);
    CUDNN_CALL(cudnnGetRNNWeightSpaceSize, handle_.get(), rnn_.get(), &weight_bytes_);
  }

  /// A copy of the parameters in cuDNN's layout, which lives as long as this does.
  const void* load(const std::vector<SweepParameters<const void*>>& sweeps) {
    void* const space = weight_spaces_.emplace_back(weight_bytes_).data();
    CUDA_CHECK(cudaMemset(space, 0, weight_bytes_));
    const int gates = gates_of(problem_.cell);
    for (int sweep = 0; sweep < problem_.sweeps(); ++sweep) {
      const auto& ours = sweeps[sweep];
      const int inputs = problem_.inputs_of(sweep / problem_.directions());
      // cuDNN numbers the input's gates and then the hidden state's, each in PyTorch's order.
      for (int gate = 0; gate < gates; ++gate) {
        load_gate(place_of(space, sweep, gate), ours.input_weights, ours.input_bias, gate, inputs);
        load_gate(place_of(space, sweep, gates + gate), ours.hidden_weights, ours.hidden_bias, gate,
                  problem_.hidden);
      }
    }
    CUDA_CHECK(cudaDeviceSynchronize());
    return space;
  }

  /// From zero states, and without keeping the last ones.
  void forward(const void* input, const void* weight_space, void* output, cudaStream_t stream) {
    if (std::exchange(stream_, stream) != stream) CUDNN_CALL(cudnnSetStream, handle_.get(), stream);
    CUDNN_CALL(cudnnRNNForward, handle_.get(), rnn_.get(), CUDNN_FWD_MODE_INFERENCE,
               device_lengths_.data(), input_.get(), input, output_.get(), output, state_.get(),
               /*hx=*/nullptr, /*hy=*/nullptr, state_.get(), /*cx=*/nullptr, /*cy=*/nullptr,
               weight_bytes_, weight_space, workspace_.size(), workspace_.data(),
               /*reserveSpaceSize=*/0, /*reserveSpace=*/nullptr);
  }

 private:
  struct GatePlace {
    void *weights, *bias;
  };

  cudnnDataType_t stored() const { return cudnn::storage_type(problem_.type); }

  /// With equal lengths, packed is steps × batch × width. Not every algorithm takes padded.
  void describe_sequences(cudnnRNNDataDescriptor_t descriptor, int width) const {
    CUDNN_CALL(cudnnSetRNNDataDescriptor, descriptor, stored(),
               CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, problem_.steps, problem_.batch, width,
               lengths_.data(), /*paddingFill=*/nullptr);
  }

  GatePlace place_of(const void* space, int sweep, int linear_layer) const {
    const auto weights = CUDNN_DESCRIPTOR(Tensor), bias = CUDNN_DESCRIPTOR(Tensor);
    GatePlace place{};
    CUDNN_CALL(cudnnGetRNNWeightParams, handle_.get(), rnn_.get(), sweep, weight_bytes_, space,
               linear_layer, weights.get(), &place.weights, bias.get(), &place.bias);
    return place;
  }

  void load_gate(GatePlace place, const void* weights, const void* bias, int gate,
                 int depth) const {
    const auto copy = [&](void* to, const void* all_gates, std::size_t bytes) {
      CUDA_CHECK(cudaMemcpy(to, static_cast<const std::byte*>(all_gates) + gate * bytes, bytes,
                            cudaMemcpyDeviceToDevice));
    };
    const auto bias_bytes =
        static_cast<std::size_t>(problem_.hidden) * element_bytes(problem_.type);
    copy(place.weights, weights, bias_bytes * depth);
    copy(place.bias, bias, bias_bytes);
  }

  RecurrentProblem problem_;
  std::vector<int> lengths_;
  DeviceBuffer<int> device_lengths_;
  // A handle of its own, so that a capture which fails cannot spoil another network's streams.
  cudnn::Handle handle_ = cudnn::make_handle();
  cudaStream_t stream_ = nullptr;
  Shared<cudnnDropoutDescriptor_t> dropout_ = CUDNN_DESCRIPTOR(Dropout);
  Shared<cudnnRNNDescriptor_t> rnn_ = CUDNN_DESCRIPTOR(RNN);
  Shared<cudnnRNNDataDescriptor_t> input_ = CUDNN_DESCRIPTOR(RNNData);
  Shared<cudnnRNNDataDescriptor_t> output_ = CUDNN_DESCRIPTOR(RNNData);
  Shared<cudnnTensorDescriptor_t> state_ = CUDNN_DESCRIPTOR(Tensor);
  std::size_t weight_bytes_ = 0;
  std::vector<DeviceBuffer<std::byte>> weight_spaces_;
  DeviceBuffer<std::byte> workspace_;
};

std::vector<Call> calls_of(const std::shared_ptr<Network>& network,
                           const std::vector<RecurrentTensors>& sets) {
  std::vector<Call> calls;
  for (const RecurrentTensors& set : sets) {
    const void* const weight_space = network->load(set.parameters);
    calls.emplace_back([=](cudaStream_t stream) {
      network->forward(set.input, weight_space, set.output, stream);
    });
  }
  return calls;
}

}  // namespace

std::vector<Entrant> cudnn_entrants(const RecurrentProblem& problem,
                                    const std::vector<RecurrentTensors>& sets) {
  std::vector<Entrant> entrants;
  const auto enter = [&](cudnnRNNAlgo_t algorithm, cudnnDataType_t precision, std::string name) {
    Entrant entrant{{.algorithm = "cuDNN", .kernel = std::move(name)}};
    attempt(entrant.result, [&] {
      entrant.calls = calls_of(std::make_shared<Network>(problem, algorithm, precision), sets);
    });
    entrants.push_back(std::move(entrant));
  };
  for (const auto& [algorithm, name] : algorithms) {
    enter(algorithm, CUDNN_DATA_FLOAT, name);
    if (problem.type == DataType::fp16)
      enter(algorithm, CUDNN_DATA_HALF, std::string(name) + ", half math");
  }
  return entrants;
}

}  // namespace warpbook::bench::sequences
