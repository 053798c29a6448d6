// The least time that a layer can take: its bytes at the copy bandwidth, or its arithmetic at peak.
// The arithmetic is that of the direct sum, so Winograd and FFT may take less.
#pragma once

#include <string>

#include "common/conv_problem.hpp"

namespace warpbook::bench {

struct Roofline {
  double bytes_per_second = 0;
  double flops_per_second = 0;  // infinite where it is unknown
  std::string flops_source;

  /// Counts only the input that the filter reaches: a 1×1 at stride 2 skips three quarters. But
  /// dgrad writes all of dx, zeros included.
  double floor_microseconds(const ConvShape& shape, DataType type, Pass pass = Pass::forward) const;
};

struct PeakRate {
  double flops_per_cycle = 0;  // of one SM; zero if the architecture is unknown
  bool is_split = false;       // whether that is fp32 as three tf32 products on tensor cores
};

/// `architecture` is 90 for sm_90.
PeakRate peak_rate(int architecture, DataType type);

/// The bytes that a large device-to-device copy reads and writes in a second.
double measure_copy_bandwidth();

/// Of the current GPU: the bandwidth is measured, and the arithmetic worked out from its clock.
Roofline measure_roofline(DataType type);

}  // namespace warpbook::bench
