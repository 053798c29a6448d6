// Finds the region that an address is in, or was meant to be in.
//
// Buffers lie far apart in one vast arena, and no address is used twice. So a stray access harms
// nothing, and the nearest buffer is almost surely the one that it was aimed at.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <vector>

#include "sim/check/region.hpp"
#include "sim/device/block.hpp"
#include "sim/host/allocations.hpp"

namespace warpbook::sim::check {

class MemoryMap {
 public:
  MemoryMap();

  /// Null if the arena is used up.
  void* allocate(std::size_t bytes, MemoryKind kind, Site site);
  void release(Address start, Site site);
  std::vector<const Region*> live_buffers() const;

  /// For memory outside the arena: __device__ variables, registered memory, a kernel's malloc.
  void adopt(Range range, MemoryKind kind, Site site);
  void disown(Address start);

  void start_grid();
  void start_block();
  /// The name of the dynamic part is null.
  void declare_shared(const char* name, Range range, bool at_file_scope, Site site);

  /// Quick, and safe without the runtime's lock: if false, the address is surely the host's own.
  bool may_be_global(Address address) const {
    return arena_.contains(address) || (address >= lowest_adopted_ && address < past_adopted_);
  }
  /// True where a stray access does no harm.
  bool is_in_arena(Address address) const;

  /// The nearest region, or null if none is near.
  Region* find_global(Address address);
  Region* find_shared(Address address, int block_rank = running_block.rank);

 private:
  /// The blocks of a cluster have the same addresses, but each has regions of its own.
  struct BlockShared {
    std::map<std::pair<Address, std::size_t>, Region*> known;
    std::vector<Region*> variables, at_file_scope;
  };

  Range arena_;
  Address next_buffer_ = 0;
  std::deque<Region> regions_;  // never removed, since findings point at them
  std::vector<Region*> buffers_;
  std::vector<Region*> in_use_;  // global regions that are not freed
  std::map<Address, Region*> adopted_;
  std::atomic<Address> lowest_adopted_ = UINTPTR_MAX, past_adopted_ = 0;

  Range shared_arena_;
  std::array<BlockShared, most_blocks_per_cluster> shared_;  // by rank
};

}  // namespace warpbook::sim::check
