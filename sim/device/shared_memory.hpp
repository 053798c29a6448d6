// Each host thread has one arena, which serves as the shared memory of the block that it runs.
// An offset into it is what PTX calls a shared address.
//
//   0          1 KiB                        512 KiB
//   | reserved | extern __shared__ ...      | each __shared__ variable that was ever met ...
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpbook::sim {

/// A block may have this much without asking, and no more than this in __shared__ variables.
inline constexpr std::size_t default_shared_bytes = 48 << 10;

inline constexpr std::size_t shared_arena_bytes = 64 << 20;  // only what is touched is memory
inline constexpr std::size_t shared_arena_margin = 1 << 20;  // below it, for negative indices

void poison_dynamic_shared(std::size_t bytes);

/// The bytes at a shared address. Faults unless they are aligned and belong to this block.
std::byte* shared_bytes_at(std::uint32_t address, std::size_t bytes, std::size_t alignment);

/// While the other blocks of its cluster use the arena, a block keeps its contents in a copy.
void park_shared_memory();
void unpark_shared_memory();
/// The bytes at a shared address in the copy of the cluster's block of that rank.
const std::byte* parked_bytes_at(int block_rank, std::uint32_t address, std::size_t bytes);

}  // namespace warpbook::sim
