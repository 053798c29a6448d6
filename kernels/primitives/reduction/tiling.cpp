#include "kernels/primitives/reduction/tiling.hpp"

#include <algorithm>
#include <bit>

#include "common/arithmetic.hpp"

namespace warpbook::reduction {
namespace {

// A block loads, then computes, then stores. It is the other blocks of its multiprocessor that keep
// memory busy meanwhile, so there should be room for several.
constexpr int usual_tile_bytes = 32 << 10;  // of all inputs together
constexpr int usual_threads = 256;
constexpr int lone_tile_bytes = 48 << 10;   // up to here, one block is better than a cluster
constexpr int roomy_tile_bytes = 56 << 10;  // beyond this, a block needs more threads
constexpr int cache_line_bytes = 128;
constexpr int sector_bytes = 32;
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
int most_cluster_blocks(const Device& device) {
  return device.has_wgmma ? largest_cluster : 1;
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
  return std::min<std::int64_t>(count, usual_threads);
}

/// Short rows whose length is a multiple of the banks' would all start in the same bank.
void choose_swizzle(Tiling& tiling, int element_size) {
  const int chunk = chunk_bytes / element_size;
  const int all_banks = cache_line_bytes / element_size;
  const int read_by_team = std::max(chunk, tiling.teams.members() * piece_elements);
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

  const int useful_members = power_of_two_above(ceil_div(tiling.segment_length, piece_elements));
  const int members = std::max(std::min(useful_members, threads / tile_lines),  //
                               ceil_div(warp_threads, tile_lines));
  tiling.teams = {log2_of(tile_lines), log2_of(members), tiling.inner > 1};
  // A tile of rows may start in the middle of a chunk.
  const int skew = tiling.is_columns() || tiling.length % chunk == 0 ? 0 : chunk;
  tiling.tile_bytes =
      round_up((tile_lines * tiling.segment_length + skew) * element_size, cache_line_bytes);
  choose_swizzle(tiling, element_size);
  tiling.copies_async = device.has_mma;
  return tiling;
}

std::optional<Tiling> as_cluster(Tiling tiling, int tiles, const Device& device) {
  tiling.teams.cluster_blocks = tiling.segments;
  const int bytes = tiles * tiling.tile_bytes + tiling.teams.board_bytes();
  if (bytes > device.shared_bytes_per_block) return std::nullopt;
  return tiling;
}

}  // namespace

Tiling streaming_tiling(const Lines& lines, const Device& device) {
  const int tile_lines = lines_per_tile(lines, cache_line_bytes, device);
  return cut(lines, tile_lines, ceil_div(tile_lines * line_bytes(lines), usual_tile_bytes),
             usual_threads, device);
}

std::optional<Tiling> on_chip_tiling(const Lines& lines, const Device& device) {
  const int most_blocks = most_cluster_blocks(device);
  // Narrow strips of columns use memory less well, but that is better than reading twice.
  int strip_bytes = cache_line_bytes;
  const auto group_bytes = [&] {
    return lines_per_tile(lines, strip_bytes, device) * line_bytes(lines);
  };
  while (strip_bytes > sector_bytes && group_bytes() > most_blocks * roomy_tile_bytes)
    strip_bytes /= 2;
  if (group_bytes() > most_blocks * device.shared_bytes_per_block) return std::nullopt;

  const int wanted = power_of_two_above(ceil_div(group_bytes(), usual_tile_bytes));
  const int blocks = group_bytes() <= lone_tile_bytes ? 1 : std::min(wanted, most_blocks);
  const int threads = group_bytes() / blocks > roomy_tile_bytes ? most_threads : usual_threads;
  const Tiling tiling =
      cut(lines, lines_per_tile(lines, strip_bytes, device), blocks, threads, device);
  return as_cluster(tiling, lines.inputs, device);
}

std::optional<Tiling> tiling_with_pieces(const Lines& lines, int pieces, int stages,
                                         const Device& device) {
  if (lines.view.length % piece_elements != 0) return std::nullopt;
  const std::int64_t members =
      power_of_two_above(ceil_div(lines.view.length, pieces * piece_elements));
  const int most_blocks = most_cluster_blocks(device);
  if (members > most_blocks * most_threads) return std::nullopt;
  const int threads = members > usual_threads ? most_threads : usual_threads;
  const Tiling tiling = cut(lines, ceil_div<std::int64_t>(threads, members),
                            ceil_div(members, threads), threads, device);
  return as_cluster(tiling, stages * lines.inputs, device);
}

}  // namespace warpbook::reduction
