#include "cli/bench/roofline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <limits>

#include "common/backend.hpp"
#include "common/buffer.hpp"
#include "common/timer.hpp"

namespace warpbook::bench {
namespace {

/// The multiply-adds of one SM in one cycle, dense and summed in fp32, for each DataType. A GeForce
/// card's tensor cores reach half of this.
struct Peak {
  int architecture;
  int multiply_adds[all_data_types.size()];
};
constexpr Peak peaks[] = {
    //    fp32 tf32 fp16 bf16
    {75, {64, 64, 512, 64}},    {80, {64, 512, 1024, 1024}},   {86, {128, 256, 512, 512}},
    {89, {128, 256, 512, 512}}, {90, {128, 1024, 2048, 2048}}, {100, {128, 2048, 4096, 4096}},
    {120, {128, 256, 512, 512}}};

double peak_gigahertz() {
  constexpr auto clock_rate = static_cast<cudaDeviceAttr>(13);  // the CPU back end has no clock
  int device = 0;
  int kilohertz = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&kilohertz, clock_rate, device));
  return kilohertz / 1e6;
}

}  // namespace

double Roofline::floor_microseconds(const ConvShape& shape, DataType type, Pass pass) const {
  const auto reached = [&](double size, double outputs, double taps) {
    return pass == Pass::dgrad ? size : std::min(size, outputs * taps);
  };
  const double inputs = reached(shape.height, shape.out_height(), shape.filter_height) *
                        reached(shape.width, shape.out_width(), shape.filter_width) * shape.batch *
                        shape.channels;
  const double bytes = (inputs + static_cast<double>(shape.weight_size() + shape.output_size())) *
                       element_bytes(type);
  return 1e6 * std::max(bytes / bytes_per_second, 2 * shape.multiply_adds() / flops_per_second);
}

PeakRate peak_rate(int architecture, DataType type) {
  constexpr int products_in_split = 3;
  for (const Peak& peak : peaks) {
    if (peak.architecture != architecture) continue;
    const double plain = 2.0 * peak.multiply_adds[static_cast<int>(type)];
    const double split =
        2.0 * peak.multiply_adds[static_cast<int>(DataType::tf32)] / products_in_split;
    return type == DataType::fp32 && split > plain ? PeakRate{split, true} : PeakRate{plain};
  }
  return {};
}

// Not in a graph, which may leave a copy to the copy engines: those are slower.
double measure_copy_bandwidth() {
  constexpr std::size_t far_beyond_l2 = std::size_t{1} << 30;
  std::size_t free = 0;
  std::size_t total = 0;
  CUDA_CHECK(cudaMemGetInfo(&free, &total));
  const std::size_t bytes = std::min(far_beyond_l2, free / 4);
  const DeviceBuffer<std::byte> from(bytes);
  const DeviceBuffer<std::byte> to(bytes);
  const double microseconds = median_microseconds([&] {
    CUDA_CHECK(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDeviceToDevice));
  });
  return 2e6 * static_cast<double>(bytes) / microseconds;  // each byte is read and written
}

Roofline measure_roofline(DataType type) {
  const double bandwidth = measure_copy_bandwidth();
  const cudaDeviceProp device = current_device_properties();
  const PeakRate rate = peak_rate(device.major * 10 + device.minor, type);
  if (rate.flops_per_cycle == 0) {
    return {bandwidth, std::numeric_limits<double>::infinity(),
            "unknown for this GPU, so the floor counts bytes alone"};
  }
  const double gigahertz = peak_gigahertz();
  return {bandwidth, gigahertz * 1e9 * device.multiProcessorCount * rate.flops_per_cycle,
          fmt::format("{} SMs x {:.0f} FLOP a cycle{} x {:.2f} GHz, the peak clock",
                      device.multiProcessorCount, rate.flops_per_cycle,
                      rate.is_split ? " (as three tf32 products)" : "", gigahertz)};
}

}  // namespace warpbook::bench
