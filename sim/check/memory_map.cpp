#include "sim/check/memory_map.hpp"

#include <sys/mman.h>

#include "sim/api/shared.hpp"
#include "sim/device/shared_memory.hpp"

namespace warpbook::sim::check {
namespace {

constexpr std::size_t gap = 16 << 20;
constexpr std::size_t largest_arena = std::size_t{1} << 42;  // address space, not memory

Space space_of(MemoryKind kind) {
  if (kind == MemoryKind::device) return Space::device;
  return kind == MemoryKind::managed ? Space::managed : Space::pinned;
}

std::string describe(std::size_t bytes, MemoryKind kind) {
  constexpr const char* names[] = {"device", "managed", "pinned"};
  return bytes_text(bytes) + " of " + names[static_cast<int>(space_of(kind))] + " memory";
}

Region* nearer(Region* one, Region* other, Address address) {
  return !one || other->distance_to(address) < one->distance_to(address) ? other : one;
}

}  // namespace

MemoryMap::MemoryMap() {
  for (std::size_t bytes = largest_arena; bytes > gap && arena_.bytes == 0; bytes /= 2) {
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) arena_ = {address_of(start), bytes};
  }
  next_buffer_ = arena_.start + arena_.bytes / 16;  // leaves room for a negative index
}

void* MemoryMap::allocate(std::size_t bytes, MemoryKind kind, Site site) {
  const Range range{next_buffer_, bytes};
  const Address next = range.start + (bytes / gap + 2) * gap;
  if (!arena_.contains(next)) return nullptr;
  next_buffer_ = next;
  Region& buffer =
      regions_.emplace_back(Region{range, space_of(kind), describe(bytes, kind), site});
  buffer.written.resize(bytes);
  buffers_.push_back(&buffer);
  in_use_.push_back(&buffer);
  return reinterpret_cast<void*>(range.start);
}

void MemoryMap::release(Address start, Site site) {
  Region& buffer = *find_global(start);
  buffer = {Range(buffer), buffer.space, buffer.description, buffer.made_at, site};
  std::erase(in_use_, &buffer);
  madvise(reinterpret_cast<void*>(start), buffer.bytes + gap / 2, MADV_DONTNEED);
}

std::vector<const Region*> MemoryMap::live_buffers() const {
  std::vector<const Region*> live;
  std::copy_if(buffers_.begin(), buffers_.end(), std::back_inserter(live),
               [](const Region* buffer) { return !buffer->freed_at; });
  return live;
}

void MemoryMap::adopt(Range range, MemoryKind kind, Site site) {
  adopted_[range.start] =
      &regions_.emplace_back(Region{range, space_of(kind), describe(range.bytes, kind), site});
  adopted_[range.start]->is_variable = executable().variables.contains(range.start);
  lowest_adopted_ = std::min<Address>(lowest_adopted_, range.start);
  past_adopted_ = std::max<Address>(past_adopted_, range.end());
}

void MemoryMap::disown(Address start) {
  if (const auto entry = adopted_.extract(start)) entry.mapped()->by_kernel.clear();
}

void MemoryMap::start_grid() {
  for (Region* buffer : in_use_) buffer->by_kernel.clear();
  for (const auto& [start, region] : adopted_) region->by_kernel.clear();
  shared_arena_ = {address_of(__cvta_shared_to_generic(0)) - shared_arena_margin,
                   shared_arena_margin + shared_arena_bytes};
}

void MemoryMap::start_block() {
  BlockShared& block = shared_[running_block.rank];
  for (Region* variable : block.variables) variable->by_kernel.clear();
  block.variables = block.at_file_scope;
}

void MemoryMap::declare_shared(const char* name, Range range, bool at_file_scope, Site site) {
  const auto declare_in = [&](BlockShared& block) {
    Region*& variable = block.known[{range.start, range.bytes}];
    if (!variable) {
      const std::string size = bytes_text(range.bytes);
      const std::string description =
          name ? "__shared__ " + std::string(name) + ", " + size
               : "extern __shared__, " + size + " by the launch's third argument";
      variable = &regions_.emplace_back(Region{range, Space::shared, description, site});
    }
    variable->written.assign(range.bytes, false);
    block.variables.push_back(variable);
    if (at_file_scope) block.at_file_scope.push_back(variable);
  };
  if (!at_file_scope) return declare_in(shared_[running_block.rank]);
  for (BlockShared& block : shared_) declare_in(block);
}

bool MemoryMap::is_in_arena(Address address) const {
  return arena_.contains(address) || shared_arena_.contains(address);
}

Region* MemoryMap::find_global(Address address) {
  if (!arena_.contains(address)) {
    auto after = adopted_.upper_bound(address);
    if (after == adopted_.begin()) return nullptr;
    Region* const region = (--after)->second;
    return region->contains(address) ? region : nullptr;
  }
  const auto after = std::partition_point(buffers_.begin(), buffers_.end(),
                                          [&](Region* buffer) { return buffer->start <= address; });
  Region* nearest = after == buffers_.begin() ? nullptr : after[-1];
  if (after != buffers_.end()) nearest = nearer(nearest, *after, address);
  return nearest && nearest->distance_to(address) <= gap ? nearest : nullptr;
}

Region* MemoryMap::find_shared(Address address, int block_rank) {
  if (!shared_arena_.contains(address)) return nullptr;
  Region* nearest = nullptr;
  for (Region* variable : shared_[block_rank].variables) {
    nearest = nearer(nearest, variable, address);
  }
  return nearest;
}

}  // namespace warpbook::sim::check
