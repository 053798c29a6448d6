// Launching a kernel costs the host a few microseconds, which is longer than many kernels run.
// A CUDA graph launches them all at once.
#pragma once

#include <cuda_runtime.h>

#include "common/stream.hpp"
#include "nn/tensor.hpp"

namespace warpbook::nn {

class Replay {
 public:
  /// Runs `work(stream)` on the default stream. It must do the same each time, at the same
  /// addresses.
  template <class Work>
  void run(const Work& work) {
    if (!has_run_) {  // operators plan and allocate now, which a capture would not allow
      work(nullptr);
      has_run_ = true;
      return;
    }
    if (!graph_) {
      const Owned<cudaStream_t> stream = make_stream();
      const Capturing capturing;
      graph_ = capture_graph(stream.get(), [&] { work(stream.get()); });
    }
    CUDA_CHECK(cudaGraphLaunch(graph_.get(), nullptr));
  }

 private:
  bool has_run_ = false;
  Owned<cudaGraphExec_t> graph_{nullptr, cudaGraphExecDestroy};
};

}  // namespace warpbook::nn
