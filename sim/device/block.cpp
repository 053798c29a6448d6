#include "sim/device/block.hpp"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <map>
#include <utility>
#include <vector>

#include "sim/device/cluster.hpp"
#include "sim/device/shared_memory.hpp"
#include "sim/device/stack_pool.hpp"
#include "sim/observer.hpp"

thread_local constinit uint3 threadIdx{};
thread_local constinit uint3 blockIdx{};
thread_local constinit dim3 blockDim;
thread_local constinit dim3 gridDim;

namespace warpbook::sim {

thread_local constinit BlockIdentity running_block{};

namespace {

using boost::context::fiber;

void advance(uint3& index, dim3 size) {
  if (++index.x < size.x) return;
  index.x = 0;
  if (++index.y < size.y) return;
  index.y = 0;
  ++index.z;
}

class Block {
 public:
  Block(const Launch& launch, uint3 index, const KernelCall& call)
      : launch(launch), index(index), call_(call), size_(static_cast<int>(volume(launch.block))) {
    running_threads = size_;
    for (int first = 0; first < size_; first += warpSize) {
      const int lanes = std::min(warpSize, size_ - first);
      running_lanes[first / warpSize] = ~0U >> (warpSize - lanes);
    }
  }

  /// Runs until every thread has ended or must wait. Returns whether any could move.
  bool run() {
    thread_local StackPool stacks;
    bool any_ran = !has_started();
    while (started_ < size_) {
      resume(fiber(std::allocator_arg, StackPool::Allocator{&stacks}, [this](fiber&& scheduler) {
        scheduler_ = std::move(scheduler);
        run_new_threads();
        return std::move(scheduler_);
      }));
    }
    while (!waiting_.empty() && run_ready_threads()) any_ran = true;
    return any_ran;
  }

  bool has_started() const { return started_ > 0; }
  bool waits_only_for_cluster() const {
    return std::all_of(waiting_.begin(), waiting_.end(), [](const Waiting& thread) {
      return std::string_view(thread.awaited) == awaits_cluster;
    });
  }

  void suspend(const char* awaited, bool (*is_ready)(const void*), const void* context) {
    waiting_.push_back({{}, rank, threadIdx, awaited, is_ready, context});
    notify(&Observer::thread_paused, awaited);
    scheduler_ = std::move(scheduler_).resume();
    notify(&Observer::thread_resumed);
  }

  [[noreturn]] void report_deadlock() const {
    notify(&Observer::deadlocked);
    std::map<std::string, std::vector<uint3>> by_cause;
    for (const Waiting& thread : waiting_) by_cause[thread.awaited].push_back(thread.index);
    std::string message =
        std::string(launch.name) + ", block " + to_string(blockIdx) + ": deadlock";
    for (const auto& [awaited, threads] : by_cause) {
      message += "\n  " + std::to_string(threads.size()) + " waiting for " + awaited +
                 ", such as thread " + to_string(threads.front());
    }
    throw KernelFault(cudaErrorLaunchTimeout, message);
  }

  const Launch& launch;
  const uint3 index;
  int rank = 0;
  int running_threads = 0;
  std::array<unsigned, most_threads_per_block / warpSize> running_lanes{};

 private:
  struct Waiting {
    fiber continuation;
    int rank;
    uint3 index;
    const char* awaited;
    bool (*is_ready)(const void*);
    const void* context;
  };

  /// A thread that ends without ever waiting hands its fiber on to the next.
  void run_new_threads() {
    try {
      while (started_ < size_) {
        rank = started_++;
        threadIdx = next_index_;
        advance(next_index_, launch.block);
        notify(&Observer::thread_started, __builtin_frame_address(0));
        call_.run(call_.arguments.get());
        if (running_threads == 1 && volume(launch.cluster) > 1) check_block_may_exit();
        notify(&Observer::thread_ended);
        --running_threads;
        running_lanes[rank / warpSize] &= ~(1U << rank % warpSize);
      }
    } catch (const KernelFault& fault) {
      fault_ = fault;  // an exception cannot leave a fiber
    }
  }

  void resume(fiber thread) {
    thread = std::move(thread).resume();
    if (thread) waiting_.back().continuation = std::move(thread);
    if (fault_) throw KernelFault(*fault_);
  }

  /// One round, always in the same order, so that a program behaves the same on every run.
  bool run_ready_threads() {
    bool any_ran = false;
    round_.swap(waiting_);
    for (Waiting& thread : round_) {
      rank = thread.rank;
      threadIdx = thread.index;
      if (thread.is_ready(thread.context)) {
        any_ran = true;
        resume(std::move(thread.continuation));
      } else {
        waiting_.push_back(std::move(thread));
      }
    }
    round_.clear();
    return any_ran;
  }

  const KernelCall& call_;
  int size_;
  int started_ = 0;
  uint3 next_index_{};
  fiber scheduler_;
  std::optional<KernelFault> fault_;
  std::vector<Waiting> waiting_, round_;
};

using Cluster = std::vector<Block>;  // by rank

thread_local constinit Cluster* current_cluster = nullptr;
thread_local constinit Block* current = nullptr;

Block& this_block() {
  if (!current) throw std::logic_error("a device function was called from the host");
  return *current;
}

/// Gives the host thread, and so its shared memory, to a block of the cluster.
void enter_block(int rank) {
  current = &(*current_cluster)[rank];
  running_block.rank = rank;
  blockIdx = current->index;
  if (current->has_started()) {
    unpark_shared_memory();
    notify(&Observer::block_resumed);
  } else {
    notify(&Observer::block_started);
    poison_dynamic_shared(current->launch.dynamic_shared_bytes);
  }
}

/// Gives each block a turn. Returns whether another round is of any use.
bool run_blocks(int blocks) {
  bool any_ran = false, any_waits = false;
  for (int rank = 0; rank < blocks; ++rank) {
    if (!is_running(rank)) continue;
    enter_block(rank);
    any_ran |= current->run();
    if (!is_running(rank)) continue;
    park_shared_memory();
    notify(&Observer::block_paused);
    any_waits = true;
  }
  return any_ran && any_waits;
}

}  // namespace

std::string to_string(dim3 index) {
  using std::to_string;
  return "(" + to_string(index.x) + "," + to_string(index.y) + "," + to_string(index.z) + ")";
}

void run_cluster(const Launch& launch, uint3 cluster_index, const KernelCall& call) {
  blockDim = launch.block;
  gridDim = launch.grid;
  ++running_block.cluster;

  thread_local Cluster cluster;  // keeps its memory from one to the next
  const dim3 size = launch.cluster;
  const uint3 first{cluster_index.x * size.x, cluster_index.y * size.y, cluster_index.z * size.z};
  const int blocks = static_cast<int>(volume(size));
  uint3 offset{};
  for (int rank = 0; rank < blocks; ++rank, advance(offset, size)) {
    cluster.emplace_back(launch, uint3{first.x + offset.x, first.y + offset.y, first.z + offset.z},
                         call);
  }

  struct Current {
    explicit Current(Cluster& cluster) { current_cluster = &cluster; }
    ~Current() {
      current = nullptr;
      current_cluster->clear();
    }
  };
  const Current scope(cluster);
  while (run_blocks(blocks)) continue;

  // A block that waits only for the cluster's barrier is the victim of one that waits elsewhere.
  for (int rank = 0; rank < blocks; ++rank) {
    if (!is_running(rank) || cluster[rank].waits_only_for_cluster()) continue;
    enter_block(rank);
    current->report_deadlock();
  }
}

bool in_kernel() {
  return current != nullptr;
}

int thread_rank() {
  return this_block().rank;
}

int running_threads() {
  return this_block().running_threads;
}

unsigned running_lanes(int warp) {
  return this_block().running_lanes[warp];
}

std::size_t dynamic_shared_bytes() {
  return this_block().launch.dynamic_shared_bytes;
}

int cluster_blocks() {
  return static_cast<int>(volume(this_block().launch.cluster));
}

bool is_running(int block_rank) {
  return (*current_cluster)[block_rank].running_threads > 0;
}

bool is_running(int block_rank, int thread) {
  return (*current_cluster)[block_rank].running_lanes[thread / warpSize] >> thread % warpSize & 1;
}

void suspend(const char* awaited, bool (*is_ready)(const void*), const void* context) {
  this_block().suspend(awaited, is_ready, context);
}

void yield() {
  suspend(
      "its turn", [](const void*) { return true; }, nullptr);
}

void fault(cudaError_t error, const std::string& cause) {
  notify(&Observer::faulted, error, cause);
  throw KernelFault(error, std::string(this_block().launch.name) + ", block " +
                               to_string(blockIdx) + ", thread " + to_string(threadIdx) + ": " +
                               cause);
}

}  // namespace warpbook::sim
