// Which earlier accesses a thread is sure to have seen: the "happens before" of a grid.
//
// What a thread knows lies on three levels, so that the common barriers cost little:
//
//   block    __syncthreads raises one time for all
//   warp     __syncwarp and the matrix instructions share what their lanes know
//   thread   mbarriers, named and cluster barriers, and flags or locks behind a __threadfence
#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "sim/check/shadow.hpp"

namespace warpbook::sim::check {

class Ordering {
 public:
  void start_grid();
  void start_block(std::uint32_t block, int threads);
  /// Trades what concerns one block, and keeps what concerns the grid.
  void swap_block(Ordering& other);

  Record stamp(int thread, Site site, bool is_atomic) const {
    return {now_, block_, static_cast<std::uint16_t>(thread), is_atomic, site};
  }
  bool has_seen(int thread, const Record& earlier) const {
    const bool is_plainly_seen = earlier.block == block_ &&
                                 (earlier.thread == thread || earlier.time < block_view_.times.all);
    return earlier.time == 0 || is_plainly_seen || has_heard_of(thread, earlier);
  }

  void open_block_barrier();
  void meet_in_warp(int warp, unsigned lanes, bool is_whole_warp);

  void arrive(int thread, const void* barrier);
  void open(const void* barrier);
  void pass(int thread, const void* barrier);

  /// Each phase of a cluster's barrier is like a flag that every thread sets, and then reads.
  using ClusterPhase = std::pair<std::uint64_t, int>;
  void arrive_in_cluster(int thread, ClusterPhase phase);
  void pass_in_cluster(int thread, ClusterPhase phase);

  /// A thread's atomic writes pass on what it knew at its last fence, to atomic reads of them.
  void fence(int thread);
  bool has_fenced(int thread) const { return at_fence_[thread].has_value(); }
  void publish(int thread, Address flag);
  void subscribe(int thread, Address flag);
  bool has_subscribed(int thread, Address flag) const;

 private:
  /// Of one block: accesses before these times have been seen.
  struct Times {
    Time all = 0;
    std::vector<Time> by_thread;

    bool cover(const Record& record) const;
    void raise(int thread, Time time);
    void join(const Times& other);
  };

  struct Flag {
    std::unordered_map<std::uint32_t, Times> by_block;
    std::set<const Flag*> flags;  // what its writers had read
  };

  struct View {
    Times times;
    std::set<const Flag*> flags;

    void join(const View& other);
  };

  struct Barrier {
    View arrived, opened;
  };

  bool has_heard_of(int thread, const Record& earlier) const;
  void hand_over(int thread, View& receiver);
  void write_flag(Flag& flag, const View& known) const;
  void read_flag(int thread, const Flag& flag);

  std::uint32_t block_ = 0;
  Time now_ = 1;
  View block_view_;
  std::vector<View> warp_views_, thread_views_;
  std::vector<std::optional<View>> at_fence_;
  std::map<const void*, Barrier> barriers_;

  // Of the whole grid:
  std::unordered_map<Address, Flag> flags_;
  std::map<ClusterPhase, Flag> cluster_phases_;
};

}  // namespace warpbook::sim::check
