#include "kernels/conv/implicit_gemm/narrow_groups/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "kernels/gemm/cost_model.hpp"

namespace warpbook::narrow_groups {
namespace {

constexpr int most_shared_bytes = 99 * 1024;  // what every GPU since sm_80 has
constexpr int widest_bundle = 64;             // in channels
constexpr int bank_chunks = 8;                // after which the banks repeat

struct Choice {
  int strips, strip_warps, lane_pixels;
  int halos;  // with two, a block takes many tiles, and one arrives while the other is read
};

std::optional<Bundles> bundles_of(const ConvShape& shape, int chunk) {
  const int channels = shape.channels_per_group();
  const int filters = shape.filters_per_group();
  if (std::min(channels, filters) >= widest_bundle) return {};  // that fills a GEMM's tile
  int groups = chunk / std::gcd(channels, chunk);
  if (shape.groups % groups != 0 || channels > widest_bundle / groups) return {};

  // More groups still are worth their zeros if they make the filters whole vectors too.
  const int for_filters = std::lcm(groups, fragment_columns / std::gcd(filters, fragment_columns));
  if (shape.groups % for_filters == 0 && for_filters * channels <= widest_bundle / 2)
    groups = for_filters;

  const int count = shape.groups / groups;
  const int chunks = groups * channels / chunk;
  if (shape.taps() > most_depth_chunks / chunks) return {};
  int slots = fragment_columns;  // too few bundles to fill a strip are made wider
  while (slots < strip_slots && (slots < groups * filters || count < strip_slots / slots))
    slots *= 2;
  slots = round_up(groups * filters, slots);
  if (std::int64_t{slots} * count > largest_extent) return {};
  return Bundles{.count = count,
                 .groups = groups,
                 .chunks = chunks,
                 .filters = groups * filters,
                 .slots = Divisor(slots),
                 .depth_chunks = shape.taps() * chunks,
                 .group_channels = channels,
                 .group_depth = shape.depth(),
                 .group_filters = Divisor(filters)};
}

/// The input pixels that `outputs` neighbours read.
std::int64_t halo_extent(int outputs, int stride, int taps, int dilation) {
  return (outputs - std::int64_t{1}) * stride + (taps - 1) * dilation + 1;
}

/// The least pitch from `least` on that, taken `times`, reaches the same bank as `wanted` does.
int pitch_in_rhythm(int least, int times, int wanted) {
  for (int pitch = least; pitch < least + bank_chunks; ++pitch) {
    if ((std::int64_t{pitch} * times - wanted) % bank_chunks == 0) return pitch;
  }
  return least;
}

Tiles tiles_of(const ConvShape& shape, int images, int lanes_down, int lane_pixels, int width) {
  const int height = lanes_down * lane_pixels;
  const int down = ceil_div(shape.out_height(), height);
  const int across = ceil_div(shape.out_width(), width);
  return {.images = images,
          .height = height,
          .width = Divisor(width),
          .lanes_down = Divisor(lanes_down),
          .down = Divisor(down),
          .across = Divisor(across),
          .count = ceil_div(shape.batch, images) * down * across};
}

int warps_for(const Tiles& tiles) {
  return ceil_div(tiles.images * tiles.lanes_down.value() * tiles.width.value(), warp_threads);
}

/// Nothing if it takes more than `room` chunks.
std::optional<Halo> halo_of(const ConvShape& shape, const Tiles& tiles, int pixel_chunks,
                            int room) {
  const std::int64_t height =
      halo_extent(tiles.height, shape.stride.h, shape.filter_height, shape.dilation.h);
  const std::int64_t width =
      halo_extent(tiles.width.value(), shape.stride.w, shape.filter_width, shape.dilation.w);
  if (height > room || width > room || height * width * tiles.images * pixel_chunks > room)
    return {};

  const int spare = 1 - shape.stride.w % 2 * pixel_chunks % 2;
  const int row_rhythm =
      tiles.width.value() * (shape.stride.w % bank_chunks * pixel_chunks + spare);
  const int row_pitch = pitch_in_rhythm(
      width * pixel_chunks + (width - 1) / shape.stride.w * spare,
      shape.stride.h % bank_chunks * tiles.height / tiles.lanes_down.value(), row_rhythm);
  const int image_pitch =
      pitch_in_rhythm(height * row_pitch, 1, tiles.lanes_down.value() * row_rhythm);
  if (tiles.images * image_pitch > room) return {};
  return Halo{static_cast<int>(height),
              Divisor(width),
              Divisor(pixel_chunks),
              Divisor(shape.stride.w),
              spare,
              row_pitch,
              image_pitch,
              tiles.images * image_pitch};
}

/// The sizes up to `most` that cut `count` into fewer pieces than any smaller one does.
std::vector<int> even_pieces(int count, int most) {
  std::vector<int> sizes{1};
  for (int size = 2; size <= std::min(count, most); ++size) {
    if (ceil_div(count, size) < ceil_div(count, size - 1)) sizes.push_back(size);
  }
  return sizes;
}

struct Tiling {
  Tiles tiles;
  Halo halo;
};

/// Of the tiles that the warps can take, the one that wastes least on spare lanes and on halos.
std::optional<Tiling> best_tiling(const ConvShape& shape, const Choice& choice, int pixel_chunks,
                                  int room) {
  constexpr double cost_of_staging = 0.4;  // a pixel, beside that of computing one
  constexpr double cost_of_tile = 16;
  constexpr double cost_of_edge =
      0.5;  // a row breaks up memory's lines, and a column takes an address
  const int lanes = choice.strip_warps * warp_threads;
  const int all_down = ceil_div(shape.out_height(), choice.lane_pixels);
  std::optional<Tiling> best;
  double least_cost = INFINITY;
  const auto consider = [&](int images, int down, int width) {
    const Tiles tiles = tiles_of(shape, images, down, choice.lane_pixels, width);
    const std::optional<Halo> halo = halo_of(shape, tiles, pixel_chunks, room);
    if (!halo) return;
    const double cost =
        tiles.count * (warps_for(tiles) * warp_threads * choice.lane_pixels +
                       cost_of_staging * halo->chunks / pixel_chunks +
                       cost_of_edge * images * (halo->height + halo->width.value()) + cost_of_tile);
    if (cost >= least_cost) return;
    least_cost = cost;
    best = {tiles, *halo};
  };
  for (const int width : even_pieces(shape.out_width(), lanes)) {
    for (const int down : even_pieces(all_down, lanes / width)) {
      for (const int images : even_pieces(std::max(shape.batch, 1), lanes / width / down))
        consider(images, down, width);
    }
  }
  return best;
}

void find_depth_offsets(Geometry& geometry) {
  const ConvShape& shape = geometry.shape;
  const Halo& halo = geometry.halo;
  for (int depth = 0; depth < geometry.bundles.depth_chunks; ++depth) {
    const int tap = depth / geometry.bundles.chunks;
    const int row = tap / shape.filter_width * shape.dilation.h;
    const int col = tap % shape.filter_width * shape.dilation.w;
    geometry.depth_offsets[depth] = row * halo.row_pitch + col * halo.pixel_chunks.value() +
                                    col / shape.stride.w * halo.spare_chunks +
                                    depth % geometry.bundles.chunks;
  }
}

/// The biases and the weights.
int chunks_before_halos(int strips, int weight_pitch) {
  return strips * (strip_slots / chunk_elements<float> + strip_slots * weight_pitch);
}

/// Nothing if it would straddle bundles, leave a strip empty, or not fit.
std::optional<Geometry> geometry_for(const Choice& choice, const ConvShape& shape,
                                     const Bundles& bundles, const Device& device) {
  const int slots = bundles.slots.value();
  const int run_slots = choice.strips * strip_slots;
  if (run_slots % slots != 0 && slots % run_slots != 0) return {};
  if (run_slots - strip_slots >= slots * bundles.count) return {};

  const int pixel_chunks = ceil_div(run_slots, slots) * bundles.chunks;
  const int weight_pitch = bundles.depth_chunks | 1;
  const int room = std::min(most_shared_bytes, device.shared_bytes_per_block) / chunk_bytes -
                   chunks_before_halos(choice.strips, weight_pitch);
  const std::optional<Tiling> tiling =
      best_tiling(shape, choice, pixel_chunks, room / choice.halos);
  if (!tiling) return {};
  const auto& [tiles, halo] = *tiling;

  // A stride or a dilation that is never taken may be too large to multiply.
  const bool has_neighbours = tiles.width.value() > 1;
  Geometry geometry{
      .shape = shape,
      .out_height = shape.out_height(),
      .out_width = shape.out_width(),
      .bundles = bundles,
      .strips = choice.strips,
      .strip_warps = Divisor(warps_for(tiles)),
      .tiles = tiles,
      .halo = halo,
      .window_pitch = has_neighbours ? shape.stride.w * pixel_chunks + halo.spare_chunks : 0,
      .filter_row_pitch = shape.filter_height > 1 ? shape.dilation.h * halo.row_pitch : 0,
      .weight_pitch = weight_pitch,
      .steps = bundles.depth_chunks / (choice.lane_pixels == 1 ? 1 : paired_filter_rows)};
  find_depth_offsets(geometry);
  return geometry;
}

int resident_blocks(const LaunchShape& blocks, int lane_pixels, const Device& device) {
  constexpr int reserved_bytes = 1024;  // for each block
  return std::min<int>(
      resident_threads(lane_pixels) / blocks.threads,
      (device.shared_bytes_per_block + reserved_bytes) / (blocks.shared_bytes + reserved_bytes));
}

/// Nothing if a second halo would go unused, or without one there would be too many blocks.
std::optional<LaunchShape> blocks_for(const Choice& choice, const Geometry& geometry,
                                      const Device& device) {
  constexpr int tallest_grid = 65535;
  const int runs = ceil_div(geometry.bundles.slots.value() * geometry.bundles.count,
                            choice.strips * strip_slots);
  const int tiles = geometry.tiles.count;
  // A block that has its multiprocessor to itself is staged sooner by more warps.
  const int least_warps = std::int64_t{runs} * tiles <= device.multiprocessors ? 8 : 2;
  const int warps = std::max(choice.strips * geometry.strip_warps.value(), least_warps);
  const std::size_t chunks = chunks_before_halos(choice.strips, geometry.weight_pitch) +
                             choice.halos * geometry.halo.chunks;
  LaunchShape blocks{dim3(runs, tiles), warps * warp_threads, chunks * chunk_bytes,
                     /*starts_early=*/true};
  if (choice.halos == 1) return tiles <= tallest_grid ? std::optional(blocks) : std::nullopt;

  const int resident = resident_blocks(blocks, choice.lane_pixels, device) * device.multiprocessors;
  const int run_blocks = std::max(1, resident / runs);
  blocks.grid.y = run_blocks;
  return tiles > run_blocks ? std::optional(blocks) : std::nullopt;
}

/// In cycles of one multiprocessor, fitted to the times of all choices on an H200.
double predict(const Plan& plan, const ConvProblem& problem, Layout output_layout,
               const Device& device) {
  constexpr double launch_microseconds = 0.88;
  constexpr double memory_bytes_per_cycle = 14;
  // What keeps it busy.
  constexpr double per_mma = 1.2;
  constexpr double per_halo_chunk = 0.25;
  constexpr double per_weight_chunk = 0.59;
  constexpr double scattered_weight_slowdown = 2.7;
  const Geometry& geometry = plan.geometry;
  const Bundles& bundles = geometry.bundles;
  const bool has_vectors = output_layout == Layout::nhwc && bundles.filters % fragment_columns == 0;
  const double per_store = has_vectors ? 93 : 400;
  const double per_ldmatrix = problem.type == DataType::tf32 ? 2.8 : 0.75;  // tf32 is then rounded
  // What a block waits for.
  constexpr double wait_per_block = 2100;
  constexpr double wait_per_weight_chunk = 93;  // of one thread's
  constexpr double lone_wait_per_tile = 560;    // with no other block to fill its gaps

  const int rows = bundles.depth_chunks / geometry.steps;
  const int strip_bundles = ceil_div(strip_slots, bundles.slots.value());
  const double mmas = ceil_div(geometry.steps, 2) * rows * plan.lane_pixels * 2 * strip_fragments;
  const double ldmatrices = geometry.steps * (rows + (rows + plan.lane_pixels - 1) * strip_bundles);
  const double weight_chunks = geometry.strips * strip_slots * bundles.depth_chunks *
                               (bundles.groups > 1 ? scattered_weight_slowdown : 1);
  const double per_tile =
      geometry.strips * geometry.strip_warps.value() *
          (per_mma * mmas + per_ldmatrix * ldmatrices + per_store * plan.lane_pixels) +
      per_halo_chunk * geometry.halo.chunks;

  const dim3 grid = plan.blocks.grid;
  const double blocks = std::ceil(1.0 * grid.x * grid.y / device.multiprocessors);
  const double resident =
      std::clamp<double>(blocks, 1, resident_blocks(plan.blocks, plan.lane_pixels, device));
  const double waves = std::ceil(blocks / resident);
  const double turns = std::ceil(geometry.tiles.count / std::max<double>(grid.y, 1));
  const double busy = blocks * (turns * per_tile + per_weight_chunk * weight_chunks);
  const double wait_per_tile = turns > 1 && resident == 1 ? lone_wait_per_tile : 0;
  const double waiting = waves * (wait_per_block + turns * wait_per_tile +
                                  wait_per_weight_chunk * weight_chunks / plan.blocks.threads);
  const ConvShape& shape = problem.shape;
  const double elements = shape.input_size() + shape.weight_size() + shape.output_size();
  const double memory =
      elements * element_bytes(problem.type) / memory_bytes_per_cycle / device.multiprocessors;
  return launch_microseconds + (waiting + std::hypot(busy, memory)) / cycles_per_microsecond;
}

std::vector<Choice> choices_for(const ConvShape& shape) {
  // The lower pixel's window must start at the upper one's second row.
  const bool can_pair =
      shape.filter_height == paired_filter_rows && shape.stride.h == shape.dilation.h;
  std::vector<Choice> choices;
  for (int lane_pixels = 1; lane_pixels <= (can_pair ? 2 : 1); ++lane_pixels) {
    for (const int strips : {1, 2}) {
      for (const int strip_warps : {2, 4, 8}) {
        choices.push_back({strips, strip_warps, lane_pixels, 1});
        if (strips * strip_warps >= 4) choices.push_back({strips, strip_warps, lane_pixels, 2});
      }
    }
  }
  return choices;
}

/// For example "mma narrow groups 392x32 paired persistent": a tile's pixels × a run's slots.
std::string name_of(const Choice& choice, const Tiles& tiles) {
  return "mma narrow groups " + std::to_string(tiles.images * tiles.height * tiles.width.value()) +
         "x" + std::to_string(choice.strips * strip_slots) +
         (choice.lane_pixels == 2 ? " paired" : "") + (choice.halos == 2 ? " persistent" : "");
}

}  // namespace

std::vector<Plan> plans(const ConvProblem& problem, Layout output_layout, const Device& device) {
  constexpr std::size_t most_plans = 3;
  const std::optional<Bundles> bundles =
      bundles_of(problem.shape, chunk_bytes / element_bytes(problem.type));
  if (!bundles) return {};

  std::vector<Plan> all;
  for (const Choice& choice : choices_for(problem.shape)) {
    const std::optional<Geometry> geometry = geometry_for(choice, problem.shape, *bundles, device);
    if (!geometry) continue;
    const std::optional<LaunchShape> blocks = blocks_for(choice, *geometry, device);
    const std::string name = name_of(choice, geometry->tiles);
    const auto is_namesake = [&](const Plan& plan) { return plan.name == name; };
    if (!blocks || std::any_of(all.begin(), all.end(), is_namesake)) continue;
    all.push_back({name, *geometry, choice.lane_pixels, *blocks});
    all.back().predicted_microseconds = predict(all.back(), problem, output_layout, device);
  }
  std::stable_sort(all.begin(), all.end(), [](const Plan& left, const Plan& right) {
    return left.predicted_microseconds < right.predicted_microseconds;
  });
  if (all.size() > most_plans) all.erase(all.begin() + most_plans, all.end());
  return all;
}

}  // namespace warpbook::narrow_groups
