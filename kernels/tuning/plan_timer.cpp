#include "kernels/tuning/plan_timer.hpp"

#include <algorithm>

#include "common/backend.hpp"
#include "common/timer.hpp"

namespace warpbook::tuning {
namespace {

constexpr double slow_call = 3000;  // µs; beside this, a launch and a cold cache are nothing
// A first call is a rough measure, so a plan is dropped only if that is far behind the best.
constexpr double hopeless_factor = 2;
constexpr double first_launch_microseconds = 100;
// Short calls are timed several to a graph, or the graph's own launch would hide their differences.
constexpr double graph_microseconds = 400;
constexpr double most_calls_in_graph = 16;
// Simulating a bad plan just once can take minutes, so on the CPU the cost model rules those out.
constexpr double hopeless_prediction_factor = 2;

}  // namespace

bool is_beyond_hope(const ConvPlan& plan, double best_microseconds) {
  constexpr double worst_misjudgement = 30;
  return plan.predicted_microseconds() >
         std::max(slow_call, worst_misjudgement * best_microseconds);
}

PlanTimer::PlanTimer(const ConvTensors& tensors) : tensors_(tensors) {
  CUDA_CHECK(cudaDeviceSynchronize());
}

double PlanTimer::microseconds(const ConvPlan& plan) {
  const double predicted = plan.predicted_microseconds();
  const bool is_hopeless = on_gpu ? is_beyond_hope(plan, best_)
                                  : predicted > hopeless_prediction_factor * best_predicted_;
  if (is_hopeless || !reserve_workspace(plan.workspace_bytes())) {
    return std::numeric_limits<double>::infinity();
  }
  best_predicted_ = std::min(best_predicted_, predicted);

  // Making a graph loads its kernels, which takes milliseconds. So its first launch can be timed.
  Owned<cudaGraphExec_t> graph = capture(plan, 1);
  const auto replay = [&] { CUDA_CHECK(cudaGraphLaunch(graph.get(), stream_.get())); };
  Timer timer(stream_.get());
  timer.start();
  replay();
  double time = timer.stop();

  if (on_gpu && time < std::min(slow_call, best_ * hopeless_factor + first_launch_microseconds)) {
    const int calls = std::clamp(graph_microseconds / time, 1.0, most_calls_in_graph);
    if (calls > 1) graph = capture(plan, calls);
    time = median_microseconds(replay, stream_.get()) / calls;
  }
  best_ = std::min(best_, time);
  return time;
}

bool PlanTimer::reserve_workspace(std::size_t bytes) {
  if (bytes <= workspace_.size()) return true;
  workspace_ = {};  // so that the old and the new need not both fit
  try {
    workspace_ = DeviceBuffer<std::byte>(bytes);
    return true;
  } catch (const CudaError& error) {
    if (error.code() != cudaErrorMemoryAllocation) throw;
    return false;
  }
}

Owned<cudaGraphExec_t> PlanTimer::capture(const ConvPlan& plan, int calls) {
  return capture_graph(stream_.get(), [&] {
    for (int call = 0; call < calls; ++call) plan.run(tensors_, workspace_.data(), stream_.get());
  });
}

}  // namespace warpbook::tuning
