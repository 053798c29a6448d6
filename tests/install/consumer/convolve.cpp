// Sums each 2×2 window of a 3×3 image.
#include <cstdio>

#include "common/buffer.hpp"
#include "kernels/conv/conv.hpp"

int main() {
  using namespace warpbook;
  const ConvShape shape{.height = 3, .width = 3, .filter_height = 2, .filter_width = 2};
  const ConvPlan plan({shape, DataType::fp32, Layout::nchw});
  const DeviceBuffer<float> image({1, 2, 3, 4, 5, 6, 7, 8, 9});
  const DeviceBuffer<float> filter({1, 1, 1, 1});
  const DeviceBuffer<float> sums(4);
  const DeviceBuffer<std::byte> workspace(plan.workspace_bytes());
  plan.run({image.data(), filter.data(), nullptr, sums.data()}, workspace.data(), nullptr);
  for (const float sum : sums.download()) std::printf("%.0f ", sum);
}
