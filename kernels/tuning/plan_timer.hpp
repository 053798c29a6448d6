// Times the plans of one search, and spends little on those that cannot win it.
#pragma once

#include <cstddef>
#include <limits>

#include "common/buffer.hpp"
#include "common/stream.hpp"
#include "kernels/conv/conv.hpp"

namespace warpbook::tuning {

/// Whether the cost model puts a plan so far behind a measured time that even one call is a waste.
/// On a large depthwise layer, the tiled products take seconds each.
bool is_beyond_hope(const ConvPlan& plan, double best_microseconds);

class PlanTimer {
 public:
  /// Waits for the device, which may still be filling the tensors.
  explicit PlanTimer(const ConvTensors& tensors);

  /// The time of a call, which overwrites the output. Infinite if its workspace does not fit or, on
  /// the CPU, if the cost model puts it far behind one that was timed.
  double microseconds(const ConvPlan& plan);

 private:
  bool reserve_workspace(std::size_t bytes);
  Owned<cudaGraphExec_t> capture(const ConvPlan& plan, int calls);

  ConvTensors tensors_;
  Owned<cudaStream_t> stream_ = make_stream();
  DeviceBuffer<std::byte> workspace_;
  double best_ = std::numeric_limits<double>::infinity();
  double best_predicted_ = std::numeric_limits<double>::infinity();
};

}  // namespace warpbook::tuning
