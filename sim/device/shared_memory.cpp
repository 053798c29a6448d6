#include "sim/device/shared_memory.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/api/shared.hpp"
#include "sim/device/block.hpp"
#include "sim/observer.hpp"

namespace warpbook::sim {
namespace {

constexpr std::size_t dynamic_start = 1 << 10;
constexpr std::size_t static_start = 512 << 10;
constexpr std::size_t checked_gap = 32 << 10;  // so that an overrun lands in no other variable
constexpr std::size_t widest_access = 16;
constexpr int nan_byte = 0xFF;

struct Arena {
  struct alignas(dynamic_start) Storage {
    std::byte margin[shared_arena_margin];
    std::byte bytes[shared_arena_bytes];
  };
  std::unique_ptr<Storage> storage{new Storage};  // NOLINT(modernize-make-unique): would zero it
  std::unordered_map<const SharedVariable*, std::size_t> offsets;
  std::vector<const SharedVariable*> at_file_scope;  // these belong to every block
  std::size_t end = static_start;

  std::size_t place(const SharedVariable& variable) {
    const auto [entry, is_new] = offsets.try_emplace(&variable);
    if (is_new) {
      const std::size_t alignment = std::max(variable.alignment, widest_access);
      entry->second = (end + alignment - 1) / alignment * alignment;
      end = entry->second + variable.bytes + (observer ? checked_gap : 0);
      if (end > shared_arena_bytes) {
        fault(cudaErrorLaunchOutOfResources, "too many __shared__ variables");
      }
    }
    return entry->second;
  }
};

Arena& arena() {
  thread_local Arena instance;
  return instance;
}

std::byte* base() {
  return arena().storage->bytes;
}

void* declare(const char* name, void* pointer, std::size_t bytes, bool at_file_scope) {
  notify(&Observer::shared_declared, name, pointer, bytes, at_file_scope);
  return std::memset(pointer, nan_byte, bytes);
}

struct BlockVariables {
  std::vector<std::pair<const SharedVariable*, std::size_t>> offsets;
  std::size_t bytes = 0;
};

/// Calls `visit(address, bytes)` for the dynamic part, and for each of the block's variables.
template <class Visit>
void for_each_part(Visit visit) {
  visit(dynamic_start, dynamic_shared_bytes());
  for (const SharedVariable* variable : arena().at_file_scope) {
    visit(arena().place(*variable), variable->bytes);
  }
  for (const auto& [variable, offset] : block_state<BlockVariables>().offsets) {
    visit(offset, variable->bytes);
  }
}

bool belongs_to_block(std::size_t address, std::size_t bytes) {
  const auto within = [&](std::size_t start, std::size_t size) {
    return address >= start && address + bytes <= start + size;
  };
  if (within(dynamic_start, dynamic_shared_bytes())) return true;  // by far the most common
  bool belongs = false;
  for_each_part([&](std::size_t start, std::size_t size) { belongs |= within(start, size); });
  return belongs;
}

using ParkedParts = std::map<std::size_t, std::vector<std::byte>>;  // by address

}  // namespace

void* static_shared(const SharedVariable& variable) {
  auto& block = block_state<BlockVariables>();
  for (const auto& [known, offset] : block.offsets) {
    if (known == &variable) return base() + offset;
  }
  block.bytes += variable.bytes;
  if (block.bytes > default_shared_bytes) {
    fault(cudaErrorLaunchOutOfResources,
          std::string("'") + variable.name + "' brings the __shared__ variables to " +
              std::to_string(block.bytes) + " bytes; more than 48 KiB must be extern __shared__");
  }
  const std::size_t offset = arena().place(variable);
  block.offsets.emplace_back(&variable, offset);
  return declare(variable.name, base() + offset, variable.bytes, false);
}

void* file_scope_shared(const SharedVariable& variable) {
  arena().at_file_scope.push_back(&variable);
  return declare(variable.name, base() + arena().place(variable), variable.bytes, true);
}

void* dynamic_shared() {
  return base() + dynamic_start;
}

void poison_dynamic_shared(std::size_t bytes) {
  if (bytes > 0 || observer) declare(nullptr, dynamic_shared(), bytes, false);
}

std::byte* shared_bytes_at(std::uint32_t address, std::size_t bytes, std::size_t alignment) {
  if (address % alignment != 0) {
    fault(cudaErrorMisalignedAddress, "shared address " + std::to_string(address) +
                                          " is no multiple of " + std::to_string(alignment));
  }
  if (!belongs_to_block(address, bytes)) {
    fault(cudaErrorIllegalAddress, std::to_string(bytes) + " bytes at shared address " +
                                       std::to_string(address) + " are outside the block's");
  }
  return base() + address;
}

void park_shared_memory() {
  for_each_part([](std::size_t start, std::size_t size) {
    block_state<ParkedParts>()[start].assign(base() + start, base() + start + size);
  });
}

void unpark_shared_memory() {
  for (const auto& [start, part] : block_state<ParkedParts>()) {
    std::copy(part.begin(), part.end(), base() + start);
  }
}

const std::byte* parked_bytes_at(int block_rank, std::uint32_t address, std::size_t bytes) {
  for (const auto& [start, part] : block_state<ParkedParts>(block_rank)) {
    if (address >= start && address + bytes <= start + part.size()) return &part[address - start];
  }
  fault(cudaErrorIllegalAddress, "reads a __shared__ variable that the block of rank " +
                                     std::to_string(block_rank) + " has not come to");
}

}  // namespace warpbook::sim

std::size_t __cvta_generic_to_shared(const void* pointer) {
  return static_cast<const std::byte*>(pointer) - warpbook::sim::base();
}

void* __cvta_shared_to_generic(std::size_t address) {
  return warpbook::sim::base() + address;
}
