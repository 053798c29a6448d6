// The checker hears of every access from the compiler (hooks.cpp) and of all else from the
// simulator, and hands each to the checks that it concerns. See docs/checker.md.
#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <set>

#include "sim/check/barriers.hpp"
#include "sim/check/counters.hpp"
#include "sim/check/host_checks.hpp"
#include "sim/check/host_heap.hpp"
#include "sim/check/races.hpp"
#include "sim/check/spinning.hpp"
#include "sim/observer.hpp"

namespace warpbook::sim::check {

/// Null on the host, and between two CUDA threads.
inline thread_local constinit Thread* running_thread = nullptr;

inline Site current_site() {
  return running_thread ? running_thread->site() : host_site();
}

/// The signal that asked the program to end. It ends at its next branch, where that is safe.
inline volatile std::sig_atomic_t pending_interrupt = 0;

class Checker final : public Observer {
 public:
  explicit Checker(bool with_counters);

  // What the compiler reports: kernel_accesses.cpp.
  void kernel_access(Thread& thread, const Access& access);
  void misaligned(const Thread& thread, Address address, std::size_t alignment);
  void bad_index(const Thread& thread, long long index, const char* array_type);

  // What the compiler reports: checker.cpp.
  bool concerns_the_host(Address address) const { return memory_.may_be_global(address); }
  void host_access(const Access& access);
  void basic_block(Thread& thread, Address frame, Address block) {
    thread.path.enter(frame, block);
    if (counters_) counters_->note_basic_block(thread, block);
  }
  void fence(const Thread& thread) { ordering_.fence(thread.rank); }

  // What the host hands to CUDA, malloc and free: host_calls.cpp.
  void symbol_address_taken(const void* symbol) override;
  void launch_requested(const KernelCall& call) override;
  void copy_requested(const void* to, const void* from, std::size_t bytes) override;
  void refused(cudaError_t error, const std::string& cause) override;
  /// What a kernel gets from malloc or new is device memory.
  void heap_grew(void* pointer, std::size_t bytes);
  void heap_shrank(void* pointer);
  void host_reads_thread_index();

  // What the simulator reports: checker.cpp.
  void* allocate(std::size_t bytes, MemoryKind kind) override;
  void release(void* pointer) override;
  void adopted(void* pointer, std::size_t bytes, MemoryKind kind) override;
  void disowned(void* pointer) override;
  void device_reset() override;
  std::function<void()> queued(std::function<void()> work, WorkNumber number,
                               const std::vector<WorkNumber>& beside) override;
  void copying(void* to, const void* from, std::size_t bytes) override;
  void grid_started(const Launch& launch, const KernelCall& call) override;
  void block_started() override;
  void shared_declared(const char* name, void* pointer, std::size_t bytes,
                       bool at_file_scope) override;
  void thread_started(const void* stack_top) override;
  void thread_paused(const char* awaited) override;
  void thread_resumed() override;
  void thread_ended() override;
  void reached_block_barrier() override;
  void block_barrier_opened() override;
  void warp_met(unsigned mask, unsigned present, bool orders_memory) override;
  void shuffled_from_absent_lane(int lane, unsigned mask, bool is_shift) override;
  void arrived_at(const void* barrier) override;
  void opened(const void* barrier) override;
  void passed(const void* barrier) override;
  void accessed(const void* pointer, std::size_t bytes, Use use, Issuer issuer) override;
  void in_flight(void* shared, std::size_t bytes) override;
  void landed(void* shared, std::size_t bytes) override;
  void faulted(cudaError_t error, const std::string& cause) override;
  void deadlocked() override;

  // What the simulator reports of clusters: clusters.cpp.
  void block_paused() override { swap_with_parked_block(); }
  void block_resumed() override { swap_with_parked_block(); }
  void arrived_in_cluster(int phase) override;
  void passed_in_cluster(int phase) override;
  void read_in_cluster(int rank, const void* shared, std::size_t bytes,
                       const void* contents) override;

  // What the program asks: inquiry.cpp.
  const Findings& findings() const { return findings_; }
  std::optional<Counters>& counters() { return counters_; }
  void report_counters() { reports_counters_ = true; }

  // How a checked program ends: ending.cpp.
  void finish(int status);
  void crashed(int signal, Site site);
  [[noreturn]] void interrupted();

 private:
  struct ParkedBlock {
    std::uint32_t block = 0;
    std::vector<Thread> threads;
    Spinning spinning;
    Ordering ordering;
    Barriers::Gathering gathering;
    Counters::Traces traces;
  };

  void swap_with_parked_block();
  Region* find_region(Address address);
  void check_within(const Thread& thread, const Access& access, Region& region);
  void check_stray(const Thread& thread, const Access& access);
  bool is_host_variable_from_argument(Address address);
  const Region* region_before_wrapping(const Access& access);
  void check_not_a_symbol(Address address);
  /// Prints the report, and returns how many findings it has.
  std::size_t report(const char* why_stopped);
  [[noreturn]] void stop();

  Findings findings_;
  MemoryMap memory_;
  Grid grid_;
  Ordering ordering_;
  Races races_{grid_, ordering_, findings_};
  Barriers barriers_{grid_, findings_};
  Streams streams_{findings_};
  HostChecks host_{memory_, streams_, findings_};
  HostHeap host_heap_;
  Spinning spinning_;
  std::optional<Counters> counters_;
  std::array<ParkedBlock, most_blocks_per_cluster> parked_;
  bool reports_counters_;
  std::set<Address> symbols_with_address_;
  std::map<Site, const Region*> last_variable_at_;
};

/// Made before any of the program's own code runs, and never destroyed.
extern Checker& checker;

}  // namespace warpbook::sim::check
