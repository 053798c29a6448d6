// Spreads a grid's blocks over the host's cores.
#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "sim/device/block.hpp"
#include "sim/observer.hpp"

namespace warpbook::sim {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Host threads that live as long as the process, so that their stacks and shared memory do too.
class Workers {
 public:
  explicit Workers(int count) {
    for (int i = 0; i < count; ++i) std::thread([this] { serve(); }).detach();
  }

  /// Runs `job` here and on every worker that wakes in time, and waits for them.
  void share(const std::function<void()>& job) {
    std::unique_lock lock(mutex_);
    job_ = &job;
    ++jobs_posted_;
    lock.unlock();
    changed_.notify_all();
    job();
    lock.lock();
    job_ = nullptr;
    changed_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    for (std::uint64_t last_job = 0;; changed_.notify_all()) {
      changed_.wait(lock, [&] { return job_ && jobs_posted_ != last_job; });
      last_job = jobs_posted_;
      const std::function<void()>& job = *job_;
      ++busy_;
      lock.unlock();
      job();
      lock.lock();
      --busy_;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* job_ = nullptr;
  std::uint64_t jobs_posted_ = 0;
  int busy_ = 0;
};

}  // namespace

void run_grid(const Launch& launch, const KernelCall& call) {
  // Never destroyed: they never stop.
  static Workers& workers = *new Workers(observer ? 0 : usable_cores() - 1);
  notify(&Observer::grid_started, launch, call);

  const dim3 grid(launch.grid.x / launch.cluster.x, launch.grid.y / launch.cluster.y,
                  launch.grid.z / launch.cluster.z);
  const std::uint64_t clusters = volume(grid);
  std::atomic<std::uint64_t> next_cluster = 0;
  std::mutex fault_mutex;
  std::map<std::uint64_t, KernelFault> faults;
  const auto run_clusters = [&] {
    for (std::uint64_t rank = next_cluster++; rank < clusters; rank = next_cluster++) {
      try {
        run_cluster(launch, index_of(rank, grid), call);
      } catch (const KernelFault& fault) {
        next_cluster = clusters;
        const std::lock_guard lock(fault_mutex);
        faults.emplace(rank, fault);
      }
    }
  };
  // The stacks of a whole cluster on every core would be more mappings than Linux allows.
  if (volume(launch.cluster) > 1) {
    run_clusters();
  } else {
    workers.share(run_clusters);
  }
  if (!faults.empty()) throw KernelFault(faults.begin()->second);
}

}  // namespace warpbook::sim
