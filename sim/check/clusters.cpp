// The blocks of a cluster take turns. The checks know only of the one whose turn it is, and what
// they knew of the others is parked meanwhile.
#include "sim/check/checker.hpp"
#include "sim/device/block.hpp"

namespace warpbook::sim::check {

void Checker::swap_with_parked_block() {
  ParkedBlock& parked = parked_[running_block.rank];
  std::swap(grid_.block, parked.block);
  std::swap(grid_.threads, parked.threads);
  std::swap(spinning_, parked.spinning);
  ordering_.swap_block(parked.ordering);
  barriers_.swap_block(parked.gathering);
  if (counters_) counters_->swap_block(parked.traces);
}

void Checker::arrived_in_cluster(int phase) {
  ordering_.arrive_in_cluster(running_thread->rank, {running_block.cluster, phase});
}

void Checker::passed_in_cluster(int phase) {
  ordering_.pass_in_cluster(running_thread->rank, {running_block.cluster, phase});
}

void Checker::read_in_cluster(int rank, const void* shared, std::size_t bytes,
                              const void* contents) {
  const Thread& thread = *running_thread;
  const Access access{{address_of(shared), bytes}, Use::read};
  const Site site = thread.site();
  Region& region = *memory_.find_shared(access.start, rank);
  if (region.is_unwritten(access, contents)) {
    const auto tell = [&] {
      return Story{grid_.where(thread.rank), access.text(region) + " in the block of rank " +
                                                 std::to_string(rank) +
                                                 ", which nothing has written"};
    };
    findings_.add({Kind::uninitialised, site, &region}, tell, grid_.place_of(thread.rank));
  }
  races_.check(access, region, thread.rank, site);
  if (counters_) counters_->note_access(thread, access, region.space, site);
}

}  // namespace warpbook::sim::check
