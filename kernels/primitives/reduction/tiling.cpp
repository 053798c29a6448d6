#include "kernels/primitives/reduction/tiling.hpp"

#include <algorithm>
#include <bit>

#include "common/arithmetic.hpp"

namespace warpbook::reduction {
namespace {

// A block loads, then computes, then stores. It is the other blocks of its multiprocessor that keep
// memory busy meanwhile, so there should be room for several.
constexpr int usual_tile_bytes = 32 << 10;     // of all inputs together
constexpr int lone_tile_bytes = 56 << 10;      // up to here, one block is better than a cluster
constexpr int wide_strip_tile = 64 << 10;      // three of these fit; beyond it, strips get narrower
constexpr int largest_strip_tile = 108 << 10;  // beyond this, columns are quicker read twice
static_assert(usual_tile_bytes <= lone_tile_bytes, "a tile of several rows must hold them whole");
// Finding its place and merging cost a thread hundreds of instructions, so it needs plenty to do.
constexpr int usual_threads = 128;
constexpr int usual_bytes_per_thread = 320;
constexpr int most_lines = 256;
constexpr int streaming_strip_bytes = 256;  // wider ones would leave more summaries to merge
constexpr int prefetch_bytes = 4 << 20;     // of each input: a small part of Hopper's L2
constexpr int chunk_bytes = 16;
constexpr int warp_threads = 32;
constexpr int largest_cluster = 8;

int log2_of(std::int64_t power_of_two) {
  return std::countr_zero(static_cast<std::uint64_t>(power_of_two));
}
std::int64_t power_of_two_below(std::int64_t count) {
  return std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1)));
}
std::int64_t power_of_two_above(std::int64_t count) {
  return std::bit_ceil(static_cast<std::uint64_t>(count));
}

std::int64_t line_count(const Lines& lines) {
  return lines.view.outer * lines.view.inner;
}
std::int64_t line_bytes(const Lines& lines) {
  return lines.view.length * element_bytes(lines.type) * lines.inputs;
}

/// As many lines as fill a tile, unless that would leave multiprocessors idle. Columns need enough
/// neighbours to make up `strip_bytes` of memory.
int lines_per_tile(const Lines& lines, int strip_bytes, const Device& device) {
  std::int64_t count = power_of_two_below(
      std::min(usual_tile_bytes / line_bytes(lines), line_count(lines) / device.multiprocessors));
  if (lines.view.inner > 1) {
    const std::int64_t strip = strip_bytes / element_bytes(lines.type);
    count = std::max(count, std::min(strip, power_of_two_above(lines.view.inner)));
  }
  return std::min<std::int64_t>(count, most_lines);
}

/// Short rows whose length is a multiple of the banks' would all start in the same bank.
void choose_swizzle(Tiling& tiling, int element_size) {
  const int chunk = chunk_bytes / element_size;
  const int all_banks = cache_line_bytes / element_size;
  const int read_by_team = tiling.teams.members() * chunk;
  if (tiling.is_columns() || tiling.length % chunk != 0 || read_by_team >= all_banks) return;
  const int period = std::max<std::int64_t>(all_banks, tiling.length & -tiling.length);
  tiling.swizzle_shift = log2_of(period / read_by_team);
  tiling.swizzle_mask = all_banks - read_by_team;
}

/// Cuts the lines into about so many segments, and shares a tile among at most so many threads.
Tiling cut(const Lines& lines, int tile_lines, std::int64_t segments, int threads,
           const Device& device) {
  const int element_size = element_bytes(lines.type);
  const int chunk = chunk_bytes / element_size;
  Tiling tiling{line_count(lines), lines.view.length, lines.view.inner};
  tiling.groups = ceil_div(tiling.lines, tile_lines);
  tiling.segment_length =
      std::min(tiling.length, round_up(ceil_div(tiling.length, segments), chunk));
  tiling.segments = ceil_div(tiling.length, tiling.segment_length);

  const int useful_members = power_of_two_above(ceil_div(tiling.segment_length, chunk));
  const int members = std::max(std::min(useful_members, threads / tile_lines),  //
                               ceil_div(warp_threads, tile_lines));
  tiling.teams = {log2_of(tile_lines), log2_of(members), tiling.inner > 1};
  const int room_for_skew = tiling.is_columns() ? 0 : cache_line_bytes;
  tiling.tile_bytes =
      round_up(tile_lines * tiling.segment_length * element_size, cache_line_bytes) + room_for_skew;
  choose_swizzle(tiling, element_size);
  // A row that ends within a chunk has ragged ends, which a lone thread would take one by one.
  tiling.is_read_apart = tiling.is_columns() || (members == 1 && tiling.length % chunk != 0);
  tiling.copies_async = device.has_mma;
  return tiling;
}

}  // namespace

int most_cluster_blocks(const Device& device) {
  return device.has_wgmma ? largest_cluster : 1;
}

Tiling streaming_tiling(const Lines& lines, const Device& device) {
  const int tile_lines = lines_per_tile(lines, streaming_strip_bytes, device);
  const std::int64_t segments = ceil_div(tile_lines * line_bytes(lines), usual_tile_bytes);
  // Each block leaves a summary for each column, so long columns do better with fewer, larger ones.
  const bool is_large = lines.view.inner > 1 && segments > 1;
  return cut(lines, tile_lines, segments, is_large ? 2 * usual_threads : usual_threads, device);
}

std::optional<Tiling> on_chip_tiling(const Lines& lines, const Device& device) {
  const int most_blocks = most_cluster_blocks(device);
  int tile_lines = lines_per_tile(lines, cache_line_bytes, device);
  if (tile_lines * line_bytes(lines) > most_blocks * wide_strip_tile) {
    tile_lines = lines_per_tile(lines, dram_burst_bytes, device);
  }
  const std::int64_t group_bytes = tile_lines * line_bytes(lines);
  const int largest_tile =
      lines.view.inner > 1 ? largest_strip_tile : device.shared_bytes_per_block;
  if (group_bytes > most_blocks * largest_tile) return std::nullopt;

  const int wanted = power_of_two_above(ceil_div(group_bytes, lone_tile_bytes));
  const int blocks = std::min(wanted, most_blocks);
  const int threads = power_of_two_above(ceil_div(group_bytes / blocks, usual_bytes_per_thread));
  Tiling tiling =
      cut(lines, tile_lines, blocks, std::clamp<int>(threads, usual_threads, most_threads), device);
  tiling.teams.cluster_blocks = tiling.segments;
  // Only if the blocks that it is meant for will come soon.
  const int distance = prefetch_bytes / element_bytes(lines.type);
  if (tiling.is_columns() && blocks > 1 && tiling.length * tiling.inner <= distance) {
    tiling.prefetch_distance = distance;
  }
  const int bytes = lines.inputs * tiling.tile_bytes + tiling.teams.board_bytes();
  if (bytes > device.shared_bytes_per_block) return std::nullopt;
  return tiling;
}

}  // namespace warpbook::reduction
