// A buffer or a variable, and what the checker knows about its bytes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/check/shadow.hpp"

namespace warpbook::sim::check {

enum class Space { device, managed, pinned, shared };

struct Region : Range {
  Space space;
  std::string description;  // for example "4000 bytes of device memory"
  Site made_at = Site::unknown;
  std::optional<Site> freed_at;
  bool is_variable = false;  // a global one that the program declares, as with __device__

  std::vector<bool> written;  // for each byte; empty if the region began with values
  Shadow by_kernel;           // the accesses of the grid that is running
  Shadow by_host;             // those that the host made while work was queued
  Shadow by_streams;          // those of work that may run beside other work

  void set_written(Range part, bool is_written);
  /// Whether nothing has written any byte of `part`, whose `contents` may be parked elsewhere.
  bool is_unwritten(Range part, const void* contents = nullptr) const;
  /// For example "at offset 4000, just past the end".
  std::string locate(Range part) const;
};

std::string bytes_text(std::size_t bytes);

}  // namespace warpbook::sim::check
