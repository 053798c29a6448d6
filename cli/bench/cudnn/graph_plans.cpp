// operation graph --heuristics--> engine configurations --build--> plans --with pointers--> a call
#include "cli/bench/cudnn/graph_plans.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <future>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "cli/bench/cudnn/descriptor.hpp"
#include "common/check.hpp"

namespace warpbook::bench::cudnn {
namespace {

using Integers = std::vector<std::int64_t>;

constexpr std::int64_t input_id = 'i';
constexpr std::int64_t weights_id = 'w';
constexpr std::int64_t output_id = 'o';
constexpr std::int64_t alignment = 32;  // bytes; what PyTorch declares, and cudaMalloc exceeds

/// The sizes are always in NCHW order. Only the strides tell the layout.
Descriptor tensor(const ConvProblem& problem, std::int64_t id, const ImageShape& shape) {
  const auto [n, c, h, w] = shape;
  const Integers strides = problem.layout == Layout::nchw ? Integers{c * h * w, h * w, w, 1}
                                                          : Integers{h * w * c, 1, w * c, c};
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, storage_type(problem.type))
      .set_all(CUDNN_ATTR_TENSOR_DIMENSIONS, Integers{n, c, h, w})
      .set_all(CUDNN_ATTR_TENSOR_STRIDES, strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, id)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, alignment)
      .finalize();
}

Descriptor convolution(const ConvShape& shape) {
  const auto both = [](HeightWidth pair) { return Integers{pair.h, pair.w}; };
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, std::int64_t{2})
      .set_all(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, both(shape.padding))
      .set_all(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, both(shape.padding))
      .set_all(CUDNN_ATTR_CONVOLUTION_DILATIONS, both(shape.dilation))
      .set_all(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, both(shape.stride))
      .finalize();
}

/// Each pass has an operation of its own, with its own names for the parts of ConvTensors.
struct OperationNames {
  cudnnBackendDescriptorType_t operation;
  Descriptor::Attribute input, weights, output, convolution, alpha, beta;
};
constexpr OperationNames names_by_pass[all_passes.size()] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA}};

/// cuDNN infers the groups from the channels of x and of w.
Descriptor operation(const ConvProblem& problem) {
  const OperationNames& names = names_by_pass[static_cast<int>(problem.pass)];
  return Descriptor(names.operation)
      .set(names.input, tensor(problem, input_id, problem.input()))
      .set(names.weights, tensor(problem, weights_id, problem.weights()))
      .set(names.output, tensor(problem, output_id, problem.result()))
      .set(names.convolution, convolution(problem.shape))
      .set(names.alpha, 1.0F)
      .set(names.beta, 0.0F)
      .finalize();
}

Descriptor pointers(const ConvTensors& tensors, void* workspace) {
  return Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
      .set_all(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS,
               std::vector<void*>{const_cast<void*>(tensors.input),
                                  const_cast<void*>(tensors.weights), tensors.output})
      .set_all(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, Integers{input_id, weights_id, output_id})
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, workspace)
      .finalize();
}

std::vector<Descriptor> suggestions(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
  const Descriptor heuristic = Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                   .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                                   .set(CUDNN_ATTR_ENGINEHEUR_MODE, mode)
                                   .finalize();
  return heuristic.get_parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                             heuristic.count_parts(CUDNN_ATTR_ENGINEHEUR_RESULTS));
}

bool has_note(const Descriptor& engine, cudnnBackendNumericalNote_t note) {
  const auto notes = engine.get_all<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                                                 CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  return std::count(notes.begin(), notes.end(), note) > 0;
}

/// An engine that rounds partial sums stays in, and is judged by its error: one such is cuDNN's
/// first choice for ResNet's stem on Hopper. So does one whose bits vary from run to run.
bool keeps_precision(const Descriptor& engine, DataType type) {
  return !has_note(engine, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) &&
         !(type == DataType::fp32 && has_note(engine, CUDNN_NUMERICAL_NOTE_TENSOR_CORE));
}

bool compiles_at_runtime(const Descriptor& engine) {
  const auto notes = engine.get_all<cudnnBackendBehaviorNote_t>(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE,
                                                                CUDNN_BEHAVIOR_NOTE_TYPE_COUNT);
  return std::count(notes.begin(), notes.end(), CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) > 0;
}

/// The engine's number and its knobs' settings, which together identify a configuration.
std::string name_of(const Descriptor& configuration, const Descriptor& engine) {
  std::map<int, std::int64_t> settings;
  for (const Descriptor& knob :
       configuration.get_parts(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES,
                               CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR, CUDNN_KNOB_TYPE_COUNTS)) {
    settings[knob.get<cudnnBackendKnobType_t>(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE)] =
        knob.get<std::int64_t>(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE);
  }
  std::string name = fmt::format("{}", engine.get<std::int64_t>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX));
  for (const auto& [knob, value] : settings) name += fmt::format(" k{}={}", knob, value);
  return name;
}

struct Draft {
  Descriptor configuration;
  std::string name;
  bool needs_compiling = false;
  bool rounds_partial_sums = false;
  std::optional<Candidate> plan;  // once it is built
};

/// A mode or a suggestion that fails is left out, and `last_error` says why.
std::vector<Draft> drafts_for(const Descriptor& graph, DataType type, std::string& last_error) {
  std::vector<Draft> drafts;
  std::set<std::string> seen;
  const auto add = [&](const Descriptor& configuration) {
    const Descriptor engine =
        configuration.get_parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1)
            .at(0);
    const std::string name = name_of(configuration, engine);
    if (seen.insert(name).second && keeps_precision(engine, type)) {
      drafts.push_back({configuration, name, compiles_at_runtime(engine),
                        has_note(engine, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION)});
    }
  };
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      last_error = error.what();
    }
  };
  for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_B, CUDNN_HEUR_MODE_FALLBACK}) {
    attempt([&] {
      for (const Descriptor& suggestion : suggestions(graph, mode))
        attempt([&] { add(suggestion); });
    });
  }
  return drafts;
}

void build(Draft& draft, const ConvProblem& problem, const Handle& handle) {
  try {
    const Descriptor plan = Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                                .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, draft.configuration)
                                .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, handle.get())
                                .finalize();
    const std::size_t bytes = plan.get<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    draft.plan =
        Candidate{{"cuDNN engine", draft.name, problem.layout, bytes},
                  error_bound(problem.type),
                  [handle, plan](const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
                    CUDNN_CALL(cudnnSetStream, handle.get(), stream);
                    CUDNN_CALL(cudnnBackendExecute, handle.get(), plan.raw(),
                               pointers(tensors, workspace).raw());
                  }};
    draft.plan->rounds_partial_sums = draft.rounds_partial_sums;
  } catch (const Error&) {
    cudaGetLastError();  // The heuristics do suggest engines that turn out not to fit.
  }
}

void compile_in_parallel(const std::vector<Draft*>& drafts, const ConvProblem& problem,
                         const std::vector<Handle>& handles) {
  int device = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers;
  for (std::size_t worker = 0; worker < std::min(handles.size(), drafts.size()); ++worker) {
    workers.push_back(std::async(std::launch::async, [&, worker] {
      CUDA_CHECK(cudaSetDevice(device));  // gives this thread the context to load kernels into
      for (std::size_t i = next++; i < drafts.size(); i = next++) {
        build(*drafts[i], problem, handles[worker]);
      }
    }));
  }
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace

std::vector<Candidate> graph_plans(const ConvProblem& problem, const std::vector<Handle>& handles,
                                   bool with_runtime_compilation) {
  const Descriptor graph = Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                               .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation(problem))
                               .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handles[0].get())
                               .finalize();
  std::string last_error = "none was suggested";
  std::vector<Draft> drafts = drafts_for(graph, problem.type, last_error);
  if (drafts.empty()) throw Error(last_error);

  std::vector<Draft*> to_compile;
  for (Draft& draft : drafts) {
    if (draft.needs_compiling) {
      to_compile.push_back(&draft);
    } else {
      build(draft, problem, handles[0]);
    }
  }
  if (with_runtime_compilation) compile_in_parallel(to_compile, problem, handles);

  std::vector<Candidate> plans;
  for (Draft& draft : drafts) {
    if (draft.plan) plans.push_back(std::move(*draft.plan));
  }
  if (plans.empty()) throw Error(fmt::format("none of the {} suggested was built", drafts.size()));
  return plans;
}

}  // namespace warpbook::bench::cudnn
