// Decides whether a problem suits the Toeplitz kernel, and what tile to give a block.
#include "kernels/conv/depthwise/toeplitz.cuh"

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/conv/depthwise/depthwise.hpp"

namespace warpbook::depthwise {
namespace toeplitz {
namespace {

/// A problem as the kernel sees it. A batch of 1-D signals becomes one image with a row for each,
/// which fills the patches.
struct View {
  ConvShape shape;
  Strides input, output;

  explicit View(const ConvProblem& problem)
      : shape(problem.shape),
        input(input_strides(shape, problem.layout)),
        output(Strides::of(problem.layout, shape.filters, shape.out_height(), shape.out_width())) {
    if (shape.height != 1 || shape.padding.h != 0) return;
    shape.height = std::exchange(shape.batch, 1);
    shape.stride.h = shape.dilation.h = 1;
    input.row = input.image;
    output.row = output.image;
  }
};

bool suits(const ConvProblem& problem, const ConvShape& shape, const Device& device) {
  constexpr int longest_span = 1 << 12;  // beyond which no tile would fit
  constexpr int fewest_taps = 9;
  return element_bytes(problem.type) == 2 && device.can_run(MainLoop::mma, problem.type) &&
         shape.stride.h <= 2 && shape.stride.w <= 2 && shape.dilation.h == 1 &&
         shape.taps() >= fewest_taps && shape.filter_height <= longest_span &&
         (shape.filter_width - 1) * shape.dilation.w <= longest_span &&
         (problem.layout == Layout::nchw || shape.filters == shape.channels);
}

/// The least number from `least` on that equals `wanted` modulo the eight chunks of the banks.
int in_bank_of(int wanted, int least) {
  return least + ((wanted - least) & 7);
}

Geometry geometry_of(const View& view, Layout layout, int across, int down, int images) {
  const ConvShape& shape = view.shape;
  const HeightWidth stride = shape.stride;

  // Where one patch covers the width, the padding on both sides need not be multiplied at all.
  const bool is_narrow = shape.out_width() <= patch_cols;
  const int left_margin = is_narrow ? 0 : round_up(shape.padding.w, chunk_cols);
  const int lead = left_margin - shape.padding.w;
  const int reach = lead + (std::min(patch_cols, shape.out_width()) - 1) * stride.w +
                    (shape.filter_width - 1) * shape.dilation.w + 1;
  const int steps = ceil_div(is_narrow ? std::clamp(reach, 1, shape.width) : reach, step_cols);

  const int input_rows = down * patch_rows * stride.h + shape.filter_height;
  const int half_row = (across - 1) * stride.w + steps;
  const int input_cols = half_row * step_cols;
  const int gap = in_bank_of(across, 0);
  const int image_pitch =
      in_bank_of(across * down, input_rows * 2 * half_row + input_rows / patch_rows * gap);
  const int zero_word = (patch_cols / 2 - 1) * stride.w + 1;
  const int row_words = zero_word + steps * step_cols / 2;
  const int copied_cols = std::min(input_cols, shape.width);

  return {.shape = shape,
          .input = view.input,
          .output = view.output,
          .out_height = shape.out_height(),
          .out_width = shape.out_width(),
          .multiplier = Divisor(shape.filters_per_group()),
          .filter_width = Divisor(shape.filter_width),
          .filter_tiles = Divisor(ceil_div(shape.filters, block_filters(layout))),
          .col_tiles = Divisor(ceil_div(shape.out_width(), across * patch_cols)),
          .row_tiles = Divisor(ceil_div(shape.out_height(), down * patch_rows)),
          .across = Divisor(across),
          .down = Divisor(down),
          .images = images,
          .left_margin = left_margin,
          .steps = steps,
          .staged_input = {input_rows, input_cols, half_row, 2 * half_row, gap, image_pitch,
                           images * image_pitch},
          .staged_filter = {.row_words = row_words,
                            .first_tap = 2 * zero_word + lead,
                            .zero_word = zero_word,
                            .chunks = ceil_div(shape.filter_height * row_words, chunk_cols / 2)},
          .copied_rows = Divisor(std::min(input_rows, shape.height)),
          .copied_cols =
              Divisor(layout == Layout::nchw ? ceil_div(copied_cols, chunk_cols) : copied_cols)};
}

std::int64_t blocks_of(const Geometry& geometry) {
  return std::int64_t{ceil_div(geometry.shape.batch, geometry.images)} *
         geometry.filter_tiles.value() * geometry.row_tiles.value() * geometry.col_tiles.value();
}

/// In NCHW, only a block that cannot store pairs needs exchanges.
int shared_bytes_of(const Geometry& geometry, Layout layout, bool stores_pairs) {
  const int operands = block_filters(layout) * chunk_bytes *
                       (geometry.staged_input.chunks + geometry.staged_filter.chunks);
  const int exchanges = block_warps(layout) * sizeof(Exchange);
  const int patches = block_patches(layout) * sizeof(Patch);
  if (layout == Layout::nhwc) return patches + std::max(operands, exchanges);
  return patches + operands + (stores_pairs ? 0 : exchanges);
}

/// In shared memory, and in the 32 bits of an offset from the tile's corner.
bool fits(const Geometry& geometry, Layout layout, const Device& device) {
  const Strides& stride = geometry.input;
  const std::int64_t extent =
      (geometry.images - 1) * stride.image + (geometry.copied_rows.value() - 1) * stride.row +
      std::min(geometry.staged_input.cols, geometry.shape.width) * stride.col;
  return extent <= UINT32_MAX &&
         shared_bytes_of(geometry, layout, false) <= device.shared_bytes_per_block;
}

double predict(const Geometry& geometry, const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = geometry.shape;
  const Layout layout = problem.layout;
  const double copies =
      1.0 * geometry.images * geometry.copied_rows.value() * geometry.copied_cols.value();
  const int patches = geometry.images * geometry.down.value() * geometry.across.value();
  const int warps = block_filters(layout) * ceil_div(patches, warp_patches);
  const double per_row = shape.stride.w == 1 ? 15 : 28;  // a stride brings bank conflicts
  const double products = per_row * warps * geometry.steps * shape.filter_height;
  const double pixels = 1.0 * geometry.images *
                        std::min(geometry.down.value() * patch_rows, geometry.out_height) *
                        std::min(geometry.across.value() * patch_cols, geometry.out_width);
  const bool is_odd = (layout == Layout::nchw ? geometry.out_width : shape.filters) % 2 != 0;
  const double moves = layout == Layout::nchw ? 420 + 0.8 * copies + (is_odd ? 260.0 * warps : 0)
                                              : 1900 + 0.9 * copies + (is_odd ? 12 : 2.7) * pixels;
  const int fitting = device.shared_bytes_per_block / shared_bytes_of(geometry, layout, !is_odd);
  const BlockCost cost{.busy_cycles = products + moves,
                       .waiting_cycles = 1000,
                       .resident = std::min(fitting, resident_blocks(layout))};
  return predict_blocks(problem, blocks_of(geometry), cost, device);
}

/// The tile with the least predicted time, among those that fit.
std::optional<Geometry> best_geometry(const View& view, const ConvProblem& problem,
                                      const Device& device) {
  const Layout layout = problem.layout;
  const int patches = block_patches(layout);
  const int most_across = std::min(patches, ceil_div(view.shape.out_width(), patch_cols));
  const int most_down = ceil_div(view.shape.out_height(), patch_rows);
  std::optional<Geometry> best;
  for (int across = 1; across <= most_across; ++across) {
    for (int down = 1; down <= std::min(most_down, patches / across); ++down) {
      for (int images = 1; images <= std::min(view.shape.batch, patches / across / down);
           ++images) {
        const Geometry geometry = geometry_of(view, layout, across, down, images);
        if (!fits(geometry, layout, device)) break;
        if (!best || predict(geometry, problem, device) < predict(*best, problem, device)) {
          best = geometry;
        }
      }
    }
  }
  return best;
}

template <class T>
void run(const ConvProblem& problem, const Geometry& geometry, const Device& device,
         const ConvTensors& tensors, cudaStream_t stream) {
  const Layout layout = problem.layout;
  const bool is_planar = layout == Layout::nchw;
  const ConvShape& shape = geometry.shape;
  PlainSum<T> plain({shape, problem.type, layout}, tensors);
  plain.input_stride = geometry.input;
  const Epilogue<T> epilogue(tensors);
  const Widths widths{widest_vector<T>(tensors.input, is_planar ? shape.width : shape.channels),
                      epilogue.widest_store(is_planar ? shape.out_width() : shape.filters)};
  const LaunchShape blocks{
      dim3(blocks_of(geometry)), block_warps(layout) * warp_threads,
      static_cast<std::size_t>(shared_bytes_of(geometry, layout, widths.store >= 2)),
      /*starts_early=*/true};
  launch(is_planar ? kernel<T, Layout::nchw> : kernel<T, Layout::nhwc>, blocks, device, stream,
         geometry, widths, plain, epilogue);
}

}  // namespace
}  // namespace toeplitz

std::vector<ConvKernel> toeplitz_kernels(const ConvProblem& problem, const Device& device) {
  using namespace toeplitz;
  const View view(problem);
  if (!suits(problem, view.shape, device)) return {};
  const std::optional<Geometry> best = best_geometry(view, problem, device);
  if (!best) return {};
  const auto launch = [=, geometry = *best](const ConvTensors& tensors, void* /*workspace*/,
                                            cudaStream_t stream) {
    (problem.type == DataType::fp16 ? run<half> : run<nv_bfloat16>)(problem, geometry, device,
                                                                    tensors, stream);
  };
  return {{"mma toeplitz", MainLoop::mma, predict(*best, problem, device), 0, launch}};
}

}  // namespace warpbook::depthwise
