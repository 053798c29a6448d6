// The grid that is running, and the threads of its current block.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "sim/api/launch.hpp"
#include "sim/check/sites.hpp"
#include "sim/device/block.hpp"

namespace warpbook::sim::check {

/// Where a thread is in each function that it is in. The compiler reports every basic block, and
/// without optimisation their addresses rise in the order of the source.
class Path {
 public:
  void clear() {
    frames_.clear();
    milestones_.clear();
    depth_ = 0;
  }
  int depth() const { return depth_; }

  void enter(Address frame, Address basic_block) {
    while (depth_ > 0 && frames_[depth_ - 1].address < frame) --depth_;
    if (depth_ == 0 || frames_[depth_ - 1].address != frame) {
      frames_.resize(depth_++);
      frames_.push_back({frame, frames_.empty() ? 0 : frames_.back().milestones_end});
    }
    Frame& current = frames_[depth_ - 1];
    current.previous = std::exchange(current.latest, basic_block);
    ++current.blocks;
    milestones_.resize(current.milestones_end);
    if (basic_block > current.furthest) {
      milestones_.push_back(current.furthest = basic_block);
      ++current.milestones_end;
    }
  }

  /// Whether this thread, which has ended, went around the place where `waiting` stands: its last
  /// step came from beyond that place, or from a condition that `waiting` passed too. Otherwise it
  /// came from a `return` before that place, which is allowed.
  bool went_around(const Path& waiting) const {
    // The functions that call the kernel have no branches, so the first with one is the kernel.
    constexpr unsigned entry_and_exit = 2;
    for (int level = 0; level < std::ssize(frames_) && level < waiting.depth(); ++level) {
      const Frame& frame = frames_[level];
      if (frame.blocks <= entry_and_exit && waiting.frames_[level].blocks == 1) continue;
      const std::vector<Address>& passed = waiting.milestones_;
      return frame.previous > waiting.frames_[level].latest ||
             std::find(passed.begin(), passed.end(), frame.previous) != passed.end();
    }
    return false;
  }

 private:
  struct Frame {
    Address address;
    std::size_t milestones_end;
    Address latest = 0, previous = 0, furthest = 0;
    std::uint64_t blocks = 0;
  };
  std::vector<Frame> frames_;        // past depth_ lie those of functions that have returned
  std::vector<Address> milestones_;  // of each frame in turn: every block that was its furthest
  int depth_ = 0;
};

struct Thread {
  int rank = 0;
  Address stack_top = 0;
  Path path;
  bool has_ended = false;
  const char* awaited = nullptr;  // while it is paused
  Site paused_at = Site::unknown;

  Site site() const { return site_below(stack_top); }
};

struct Grid {
  Launch launch{};
  Range arguments;
  std::vector<Address> pointers;  // among the arguments
  std::uint32_t block = 0;        // blockIdx as one number
  std::vector<Thread> threads;
  std::uint64_t first_place = 0;  // rises with each launch

  /// Threads take their turns in another order, but a report should name the first.
  std::uint64_t place_of(int thread_rank) const {
    return first_place + std::uint64_t{block} * most_threads_per_block + thread_rank;
  }
  /// For example "block (3,0,0), thread (232,0,0)".
  std::string name_of(std::uint32_t block_rank, int thread_rank) const;
  /// The same, with the kernel's name.
  std::string where(int thread_rank) const;
};

}  // namespace warpbook::sim::check
