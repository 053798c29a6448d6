// What the simulator tells the checker. A program that is not built for checking has no observer.
// With one, blocks run one after the other, so that events come in the same order on every run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sim/api/launch.hpp"
#include "sim/host/allocations.hpp"

namespace warpbook::sim {

/// Counts the work of all streams, from 1.
using WorkNumber = std::uint32_t;

enum class Use { read, write };

/// An access is a lane's share of its warp's request, or the work of a unit such as TMA.
enum class Issuer { lane, unit };

class Observer {
 public:
  virtual ~Observer() = default;

  // The host's calls.
  virtual void* allocate(std::size_t bytes, MemoryKind kind) = 0;
  virtual void release(void* pointer) = 0;
  virtual void adopted(void* pointer, std::size_t bytes, MemoryKind kind) = 0;
  virtual void disowned(void* pointer) = 0;
  virtual void device_reset() = 0;
  virtual void refused(cudaError_t error, const std::string& cause) = 0;
  virtual void symbol_address_taken(const void* symbol) = 0;
  virtual void launch_requested(const KernelCall& call) = 0;
  virtual void copy_requested(const void* to, const void* from, std::size_t bytes) = 0;

  // Work in a stream.
  /// Returns what is to be queued in the place of `work`, which may run at the same time as the
  /// earlier work in `beside`.
  virtual std::function<void()> queued(std::function<void()> work, WorkNumber number,
                                       const std::vector<WorkNumber>& beside) = 0;
  /// `from` is null for a fill, and for bytes that the driver staged.
  virtual void copying(void* to, const void* from, std::size_t bytes) = 0;

  // The life of a grid.
  virtual void grid_started(const Launch& launch, const KernelCall& call) = 0;
  virtual void block_started() = 0;
  virtual void block_paused() = 0;  // for the others of its cluster
  virtual void block_resumed() = 0;
  virtual void shared_declared(const char* name, void* pointer, std::size_t bytes,
                               bool at_file_scope) = 0;
  virtual void thread_started(const void* stack_top) = 0;
  virtual void thread_paused(const char* awaited) = 0;
  virtual void thread_resumed() = 0;
  virtual void thread_ended() = 0;

  // How threads wait for each other.
  virtual void reached_block_barrier() = 0;
  virtual void block_barrier_opened() = 0;
  virtual void warp_met(unsigned mask, unsigned present, bool orders_memory) = 0;
  virtual void shuffled_from_absent_lane(int lane, unsigned mask, bool is_shift) = 0;
  /// An mbarrier or a named barrier: what threads did before they arrived is seen by those that
  /// pass, once it has opened.
  virtual void arrived_at(const void* barrier) = 0;
  virtual void opened(const void* barrier) = 0;
  virtual void passed(const void* barrier) = 0;
  /// The same for the cluster's barrier, whose phases count from 0.
  virtual void arrived_in_cluster(int phase) = 0;
  virtual void passed_in_cluster(int phase) = 0;

  // The runtime and the twins of PTX, whose own loads and stores the compiler does not report.
  virtual void accessed(const void* pointer, std::size_t bytes, Use use, Issuer issuer) = 0;
  /// `contents` is what the cluster's block of that rank has at `shared`.
  virtual void read_in_cluster(int rank, const void* shared, std::size_t bytes,
                               const void* contents) = 0;
  virtual void in_flight(void* shared, std::size_t bytes) = 0;
  virtual void landed(void* shared, std::size_t bytes) = 0;

  // These report, and end the program.
  virtual void faulted(cudaError_t error, const std::string& cause) = 0;
  virtual void deadlocked() = 0;
};

inline constinit Observer* observer = nullptr;

/// notify(&Observer::event, arguments...) does nothing if there is no observer.
template <class Event, class... Arguments>
void notify(Event event, const Arguments&... arguments) {
  if (observer) [[unlikely]] {
    (observer->*event)(arguments...);
  }
}

}  // namespace warpbook::sim
