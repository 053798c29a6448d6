#include "sim/check/checker.hpp"

#include "sim/device/block.hpp"
#include "sim/host/state.hpp"

namespace warpbook::sim::check {

Checker::Checker(bool with_counters) : reports_counters_(with_counters) {
  if (with_counters) counters_.emplace();
}

void Checker::host_access(const Access& access) {
  const std::lock_guard lock(runtime_mutex());
  host_.check(access);
}

void* Checker::allocate(std::size_t bytes, MemoryKind kind) {
  return memory_.allocate(bytes, kind, host_site());
}

void Checker::release(void* pointer) {
  memory_.release(address_of(pointer), host_site());
}

void Checker::adopted(void* pointer, std::size_t bytes, MemoryKind kind) {
  memory_.adopt({address_of(pointer), bytes}, kind, current_site());
}

void Checker::disowned(void* pointer) {
  races_.settle();
  memory_.disown(address_of(pointer));
}

void Checker::device_reset() {
  host_.report_leaks();
}

std::function<void()> Checker::queued(std::function<void()> work, WorkNumber number,
                                      const std::vector<WorkNumber>& beside) {
  return streams_.watch(std::move(work), number, beside);
}

void Checker::copying(void* to, const void* from, std::size_t bytes) {
  host_.check_copy(address_of(to), address_of(from), bytes);
}

void Checker::grid_started(const Launch& launch, const KernelCall& call) {
  grid_.first_place += volume(grid_.launch.grid) * most_threads_per_block;
  grid_.launch = launch;
  grid_.arguments = {address_of(call.arguments.get()), call.argument_bytes};
  grid_.pointers.clear();
  for (const void* pointer : call.pointers) grid_.pointers.push_back(address_of(pointer));
  last_variable_at_.clear();
  memory_.start_grid();
  ordering_.start_grid();
}

void Checker::block_started() {
  const int threads = static_cast<int>(volume(blockDim));
  grid_.threads.resize(threads);
  grid_.block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  for (Thread& thread : grid_.threads) thread.has_ended = false;
  memory_.start_block();
  ordering_.start_block(grid_.block, threads);
  barriers_.start_block();
  spinning_.start_block(threads);
  if (counters_) counters_->start_block(threads);
}

void Checker::shared_declared(const char* name, void* pointer, std::size_t bytes,
                              bool at_file_scope) {
  const Site site = name ? current_site() : Site::unknown;
  memory_.declare_shared(name, {address_of(pointer), bytes}, at_file_scope, site);
}

void Checker::thread_started(const void* stack_top) {
  thread_resumed();
  running_thread->rank = thread_rank();
  running_thread->stack_top = address_of(stack_top);
  running_thread->path.clear();
}

void Checker::thread_paused(const char* awaited) {
  races_.settle();
  running_thread->awaited = awaited;
  running_thread->paused_at = running_thread->site();
  running_thread = nullptr;
}

void Checker::thread_resumed() {
  running_thread = &grid_.threads[thread_rank()];
}

void Checker::thread_ended() {
  Thread& thread = *std::exchange(running_thread, nullptr);
  thread.has_ended = true;
  races_.settle();
  barriers_.thread_ended(thread);
  const int warp = thread.rank / warpSize;
  if (counters_ && running_lanes(warp) == 1U << thread.rank % warpSize)
    counters_->replay_warp(warp);
}

void Checker::reached_block_barrier() {
  barriers_.reach_block_barrier(*running_thread);
}

void Checker::block_barrier_opened() {
  barriers_.open_block_barrier();
  ordering_.open_block_barrier();
  for (int warp = 0; counters_ && warp * warpSize < std::ssize(grid_.threads); ++warp) {
    counters_->replay_warp(warp);
  }
}

void Checker::warp_met(unsigned mask, unsigned present, bool orders_memory) {
  barriers_.meet_in_warp(*running_thread, mask, present);
  if ((present & ~mask) != 0) stop();
  const int warp = running_thread->rank / warpSize;
  if (orders_memory) ordering_.meet_in_warp(warp, present, present == running_lanes(warp));
}

void Checker::shuffled_from_absent_lane(int lane, unsigned mask, bool is_shift) {
  barriers_.shuffle_from_absent_lane(*running_thread, lane, mask, is_shift);
}

void Checker::arrived_at(const void* barrier) {
  ordering_.arrive(running_thread->rank, barrier);
}

void Checker::opened(const void* barrier) {
  ordering_.open(barrier);
}

void Checker::passed(const void* barrier) {
  ordering_.pass(running_thread->rank, barrier);
}

void Checker::accessed(const void* pointer, std::size_t bytes, Use use, Issuer issuer) {
  const Access access{{address_of(pointer), bytes}, use, Style::plain, issuer};
  running_thread ? kernel_access(*running_thread, access) : host_access(access);
}

void Checker::in_flight(void* shared, std::size_t bytes) {
  memory_.find_shared(address_of(shared))->set_written({address_of(shared), bytes}, false);
}

void Checker::landed(void* shared, std::size_t bytes) {
  memory_.find_shared(address_of(shared))->set_written({address_of(shared), bytes}, true);
}

void Checker::faulted(cudaError_t error, const std::string& cause) {
  Kind kind = Kind::fault;
  if (error == cudaErrorMisalignedAddress) kind = Kind::misaligned;
  if (error == cudaErrorIllegalAddress) kind = Kind::out_of_bounds;
  if (error == cudaErrorAssert) kind = Kind::failed_assertion;
  findings_.add({kind, running_thread ? running_thread->site() : Site::unknown}, [&] {
    return Story{grid_.where(thread_rank()), cause.substr(0, cause.find('\n'))};
  });
  stop();
}

void Checker::deadlocked() {
  barriers_.explain_deadlock();
  stop();
}

}  // namespace warpbook::sim::check
