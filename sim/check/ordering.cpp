#include "sim/check/ordering.hpp"

#include "sim/api/threads.hpp"

namespace warpbook::sim::check {

bool Ordering::Times::cover(const Record& record) const {
  return record.time < all ||
         (record.thread < by_thread.size() && record.time < by_thread[record.thread]);
}

void Ordering::Times::raise(int thread, Time time) {
  if (std::ssize(by_thread) <= thread) by_thread.resize(thread + 1);
  by_thread[thread] = time;
}

void Ordering::Times::join(const Times& other) {
  all = std::max(all, other.all);
  if (by_thread.size() < other.by_thread.size()) by_thread.resize(other.by_thread.size());
  for (std::size_t i = 0; i < other.by_thread.size(); ++i) {
    by_thread[i] = std::max(by_thread[i], other.by_thread[i]);
  }
}

void Ordering::View::join(const View& other) {
  times.join(other.times);
  flags.insert(other.flags.begin(), other.flags.end());
}

void Ordering::start_grid() {
  flags_.clear();
  cluster_phases_.clear();
}

void Ordering::start_block(std::uint32_t block, int threads) {
  block_ = block;
  now_ = 1;
  block_view_ = {};
  warp_views_.assign((threads + warpSize - 1) / warpSize, {});
  thread_views_.assign(threads, {});
  at_fence_.assign(threads, std::nullopt);
  barriers_.clear();
}

void Ordering::swap_block(Ordering& other) {
  std::swap(*this, other);
  flags_.swap(other.flags_);
  cluster_phases_.swap(other.cluster_phases_);
}

bool Ordering::has_heard_of(int thread, const Record& earlier) const {
  for (const View* view : {&block_view_, &warp_views_[thread / warpSize], &thread_views_[thread]}) {
    if (earlier.block == block_ && view->times.cover(earlier)) return true;
    for (const Flag* flag : view->flags) {
      const auto times = flag->by_block.find(earlier.block);
      if (times != flag->by_block.end() && times->second.cover(earlier)) return true;
    }
  }
  return false;
}

void Ordering::hand_over(int thread, View& receiver) {
  receiver.join(block_view_);
  receiver.join(warp_views_[thread / warpSize]);
  receiver.join(thread_views_[thread]);
  receiver.times.raise(thread, ++now_);
}

void Ordering::write_flag(Flag& flag, const View& known) const {
  flag.by_block[block_].join(known.times);
  flag.flags.insert(known.flags.begin(), known.flags.end());
}

void Ordering::read_flag(int thread, const Flag& flag) {
  thread_views_[thread].flags.insert(&flag);
  thread_views_[thread].flags.insert(flag.flags.begin(), flag.flags.end());
}

void Ordering::open_block_barrier() {
  block_view_.times.all = ++now_;
  for (std::vector<View>* views : {&warp_views_, &thread_views_}) {
    for (View& view : *views) {
      block_view_.flags.merge(view.flags);
      view = {};
    }
  }
}

void Ordering::meet_in_warp(int warp, unsigned lanes, bool is_whole_warp) {
  const auto for_each_thread = [&](auto visit) {
    for (int lane = warpSize - 1; lane >= 0; --lane) {
      if (lanes >> lane & 1) visit(warp * warpSize + lane);
    }
  };
  View of_group;
  View& common = is_whole_warp ? warp_views_[warp] : of_group;
  ++now_;
  for_each_thread([&](int thread) {
    common.join(thread_views_[thread]);
    common.times.raise(thread, now_);
  });
  for_each_thread([&](int thread) { thread_views_[thread] = of_group; });
}

void Ordering::arrive(int thread, const void* barrier) {
  hand_over(thread, barriers_[barrier].arrived);
}

void Ordering::open(const void* barrier) {
  Barrier& state = barriers_[barrier];
  state.opened = state.arrived;
}

void Ordering::pass(int thread, const void* barrier) {
  thread_views_[thread].join(barriers_[barrier].opened);
}

void Ordering::arrive_in_cluster(int thread, ClusterPhase phase) {
  View known;
  hand_over(thread, known);
  write_flag(cluster_phases_[phase], known);
}

void Ordering::pass_in_cluster(int thread, ClusterPhase phase) {
  read_flag(thread, cluster_phases_[phase]);
}

void Ordering::fence(int thread) {
  hand_over(thread, at_fence_[thread].emplace());
}

void Ordering::publish(int thread, Address flag) {
  const std::optional<View>& known = at_fence_[thread];
  if (known) write_flag(flags_[flag], *known);
}

void Ordering::subscribe(int thread, Address flag) {
  const auto found = flags_.find(flag);
  if (found != flags_.end()) read_flag(thread, found->second);
}

bool Ordering::has_subscribed(int thread, Address flag) const {
  const auto found = flags_.find(flag);
  if (found == flags_.end()) return false;
  return block_view_.flags.contains(&found->second) ||
         warp_views_[thread / warpSize].flags.contains(&found->second) ||
         thread_views_[thread].flags.contains(&found->second);
}

}  // namespace warpbook::sim::check
