// Checks that threads meet where they say they will: divergent barriers, bad masks, deadlock.
#pragma once

#include <vector>

#include "sim/check/findings.hpp"
#include "sim/check/grid.hpp"

namespace warpbook::sim::check {

class Barriers {
 public:
  /// What has happened since the block's barrier last opened.
  struct Gathering {
    const Thread* first = nullptr;  // to reach it
    Site site = Site::unknown;
    std::vector<const Thread*> ended;
  };

  Barriers(const Grid& grid, Findings& findings) : grid_(grid), findings_(findings) {}

  void start_block();
  void swap_block(Gathering& other) { std::swap(gathering_, other); }
  void thread_ended(const Thread& thread) { gathering_.ended.push_back(&thread); }
  void reach_block_barrier(const Thread& thread);
  void open_block_barrier();

  void meet_in_warp(const Thread& thread, unsigned mask, unsigned present);
  void shuffle_from_absent_lane(const Thread& thread, int lane, unsigned mask, bool is_shift);

  /// No thread of the block can move.
  void explain_deadlock();

 private:
  const Grid& grid_;
  Findings& findings_;
  Gathering gathering_;
};

}  // namespace warpbook::sim::check
