// The 3×3 average at stride 1 in NCHW, with a padding of 1 that counts. Pixel a is in b's window
// just when b is in a's, and every weight is 1/9, so the backward pass is the very same kernel.
//
// It sees the tensor as one long row of chunks, whatever the width. A thread adds to its own chunk
// the elements that lie one width before and after, and so has the sums of its columns:
//
//   |.....aaa|aaaaa...|   …   |xxxxxxxx|   …   |...bbbbb|bbb.....|
//
// Then it adds neighbouring columns. Masks leave out whatever lies over the edge of a plane.
#include <array>
#include <cstdint>
#include <utility>

#include "common/arithmetic.hpp"
#include "kernels/conv/depthwise/packed.cuh"
#include "kernels/launch.cuh"
#include "kernels/primitives/pooling/geometry.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::pool {
namespace {

constexpr int threads = 256;
/// A warp's first and last lanes only pass a column's sum to their neighbours.
constexpr int warp_chunks = warp_threads - 2;
constexpr unsigned all_lanes = ~0U;

struct Job {
  Divisor width, plane;
  int chunks;
  unsigned row_starts;  // the bits whose numbers are multiples of the width
  const void* source;
  void* target;
};

/// Bit i of each says whether element i of a chunk lies on that edge of its plane.
struct Edges {
  unsigned top, bottom, left, right;
};

/// By 0 to 31 places, whatever is asked. Only the lowest few bits matter.
__device__ __forceinline__ unsigned moved_up(unsigned bits, int by) {
  return bits << min(max(by, 0), 31);
}

__device__ __forceinline__ Edges edges_from(const Job& job, unsigned element) {
  const auto between = [](int first, int end) {
    return moved_up(~0U, first) & ~moved_up(~0U, end);
  };
  const int width = job.width.value();
  const int pixel = job.plane.divide(element).remainder;
  const int col = job.width.divide(element).remainder;
  // A chunk is too short to reach from one plane's top row to the next one's.
  const int seam = pixel < width ? -pixel : job.plane.value() - pixel;
  const unsigned right = moved_up(job.row_starts, width - 1 - col);
  return {between(seam, seam + width), between(seam - width, seam), right << 1 | (col == 0), right};
}

/// Registers cannot be indexed, so the width's remainder in chunks, `Shift`, is compiled in.
template <class T, int Shift>
__global__ void __launch_bounds__(threads) box_filter(const __grid_constant__ Job job) {
  constexpr int chunk = chunk_elements<T>;
  using Chunk = depthwise::Packed<T, chunk>;
  const unsigned thread = blockIdx.x * threads + threadIdx.x;
  const int lane = thread % warp_threads;
  const int own = thread / warp_threads * warp_chunks + lane - 1;
  const unsigned row_chunks = job.width.value() / chunk;
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();

  // What lies outside the tensor is masked, so any chunk will do in its place.
  const auto load = [&](unsigned at) {
    return static_cast<const Chunk*>(job.source)[min(at, job.chunks - 1U)];
  };
  const Chunk middle = load(own);
  const Chunk before[] = {load(own - row_chunks - 1), load(own - row_chunks)};
  const Chunk after[] = {load(own + row_chunks), load(own + row_chunks + 1)};
  const Edges edges = edges_from(job, max(own, 0) * chunk);

  float columns[chunk + 2];  // from the one to the left of the chunk
#pragma unroll
  for (int i = 0; i < chunk; ++i) {
    const float above = before[(i + chunk - Shift) / chunk][(i + chunk - Shift) % chunk];
    const float below = after[(i + Shift) / chunk][(i + Shift) % chunk];
    columns[i + 1] = middle[i];
    if (!(edges.top >> i & 1)) columns[i + 1] += above;
    if (!(edges.bottom >> i & 1)) columns[i + 1] += below;
  }
  columns[0] = __shfl_up_sync(all_lanes, columns[chunk], 1);
  columns[chunk + 1] = __shfl_down_sync(all_lanes, columns[1], 1);

  float averages[chunk];
#pragma unroll
  for (int i = 0; i < chunk; ++i) {
    float sum = columns[i + 1];
    if (!(edges.left >> i & 1)) sum += columns[i];
    if (!(edges.right >> i & 1)) sum += columns[i + 2];
    averages[i] = sum * (1.0F / 9);
  }
  if (lane >= 1 && lane <= warp_chunks && own < job.chunks) {
    const Vector<T, chunk> rounded = round_to<T, chunk>(averages);
    static_cast<uint4*>(job.target)[own] = reinterpret_cast<const uint4&>(rounded);
  }
}

template <class T, int... Shifts>
auto kernel_for(int width, std::integer_sequence<int, Shifts...> /*all*/) {
  return std::array{box_filter<T, Shifts>...}[width % sizeof...(Shifts)];
}

}  // namespace

bool try_box_filter(const Call& call) {
  const PoolProblem& problem = call.problem;
  const ImageShape& input = problem.input;
  const int chunk = chunk_bytes / element_bytes(problem.type);
  if (problem.layout != Layout::nchw || !call.is_box() || !call.is_aligned() ||
      input.size() % chunk != 0 || input.size() > largest_extent ||
      (input.height - 2) * input.width < chunk)
    return false;

  unsigned row_starts = 0;
  for (int bit = 0; bit < chunk; bit += input.width) row_starts |= 1U << bit;
  const Job job{Divisor(input.width),
                Divisor(input.height * input.width),
                static_cast<int>(input.size() / chunk),
                row_starts,
                call.source,
                call.target};
  const dim3 blocks(ceil_div(job.chunks, threads / warp_threads * warp_chunks));
  const auto kernel = with_element_type(problem.type, [&]<class T>(T) {
    return kernel_for<T>(input.width, std::make_integer_sequence<int, chunk_elements<T>>{});
  });
  launch(kernel, {.grid = blocks, .threads = threads, .starts_early = true}, Device::current(),
         call.stream, job);
  return true;
}

}  // namespace warpbook::pool
