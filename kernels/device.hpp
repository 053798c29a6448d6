// What planning and launching need to know about a GPU.
#pragma once

#include <string>

#include "kernels/main_loop.hpp"

namespace warpbook {

struct Device {
  int multiprocessors;
  int shared_bytes_per_block;    // the most that a kernel can ask for
  bool has_mma, has_wgmma;       // in the device and in this build's code for it
  bool has_fast_tf32 = true;     // outside data centres, tf32 is at most twice as fast as fp32
  bool has_early_start = false;  // see LaunchShape

  static Device current();

  std::string why_unavailable(MainLoop loop, DataType type) const;
  bool can_run(MainLoop loop, DataType type) const { return why_unavailable(loop, type).empty(); }
};

}  // namespace warpbook
