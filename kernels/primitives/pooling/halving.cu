// The windows that halve an image, 2×2 or 3×3 with a padding of 1, in NCHW with rows of whole
// chunks. A thread takes a chunk from each of two rows, and the windows that are centred there:
//
//      ·  · · · · · · · ·     3×3 also reaches the row above, and the column to the left,
//      ·  a a b b c c d d     which L1 serves                                  ⇒   a b c d
//      ·  a a b b c c d d
//
// Planes have an even height, so they stack up into one tall image. Nothing needs shared memory.
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "common/arithmetic.hpp"
#include "kernels/launch.cuh"
#include "kernels/primitives/pooling/partials.cuh"
#include "kernels/primitives/pooling/small_window.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::pool {
namespace {

constexpr int threads = 256;

/// A thread's windows.
template <class T>
constexpr int lanes = chunk_elements<T> / 2;

struct Job {
  Divisor row_chunks, plane_rows;  // the latter of windows
  unsigned threads;
  const void* source;
  void* target;
  std::uint8_t* winners;
};

struct Place {
  unsigned thread;  // and so the number of its vector of outputs
  unsigned chunk;   // of inputs, in the upper of its two rows
  int row, col;     // in its plane, counted in windows and in chunks
};

__device__ __forceinline__ Place own_place(const Job& job) {
  const unsigned thread = blockIdx.x * threads + threadIdx.x;
  const auto [line, in_line] = job.row_chunks.divide(thread);
  return {thread, 2 * thread - in_line, job.plane_rows.divide(line).remainder, in_line};
}

/// Elements move as plain bits, which the compiler never splits up.
template <int Bytes>
using Bits = std::conditional_t<Bytes == 2, std::uint16_t, Vector<std::uint32_t, (Bytes + 3) / 4>>;

template <class T, int Count>
__device__ __forceinline__ void store_whole(T* to, const Vector<T, Count>& vector) {
  Bits<sizeof(vector)> bits;
  memcpy(&bits, &vector, sizeof(bits));
  *reinterpret_cast<decltype(bits)*>(to) = bits;
}

/// What an array holds for a thread's windows, and then for the one to their right, or 0.
template <class T, int Lanes>
class WindowRow {
 public:
  WindowRow() = default;
  __device__ __forceinline__ WindowRow(const void* array, std::size_t at, bool has_right) {
    const T* const first = static_cast<const T*>(array) + at;
    const auto bits = *reinterpret_cast<const Bits<sizeof(own_)>*>(first);
    memcpy(static_cast<void*>(own_), &bits, sizeof(bits));
    right_ = has_right ? first[Lanes] : T{};
  }
  __device__ T operator[](int lane) const { return lane < Lanes ? own_[lane] : right_; }

 private:
  T own_[Lanes], right_;
};

using Words = Vector<unsigned, 4>;

/// A chunk's elements `first`, `first + 2` and so on. Element -1 is `before`. Picking
/// them one at a time would take more instructions.
template <class T>
__device__ __forceinline__ Vector<T, lanes<T>> every_other(T before, const Words& chunk,
                                                           int first) {
  constexpr unsigned low_halves = 0x5410;
  constexpr unsigned high_halves = 0x7632;
  unsigned word_before = 0;
  memcpy(&word_before, &before, sizeof(T));
  const auto word = [&](int i) {
    return i < 0 ? word_before << (32 - 8 * sizeof(T)) : chunk.values[i];
  };
  unsigned picked[2];
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const int at = 2 * i + (sizeof(T) == 4 ? first : first >> 1);
    picked[i] = sizeof(T) == 4
                    ? word(at)
                    : __byte_perm(word(at), word(at + 1), first == 0 ? low_halves : high_halves);
  }
  Vector<T, lanes<T>> elements;
  memcpy(static_cast<void*>(&elements), picked, sizeof(picked));
  return elements;
}

template <class T, Pooling Kind, int Taps>
__global__ void __launch_bounds__(threads) halve(const __grid_constant__ Job job) {
  using W = Window<Taps, 2>;
  using Partial = std::conditional_t<Kind == Pooling::max, Maxima<T, lanes<T>>, Sums<T, lanes<T>>>;
  const Place place = own_place(job);
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  if (place.thread >= job.threads) return;

  const T nothing(Kind == Pooling::max ? -INFINITY : 0.0F);
  const auto reduce_row = [&](int r) {
    // For a maximum, a row of padding may as well repeat the nearest row.
    const bool is_padding = r < W::overlap && place.row == 0;
    const int nearest = is_padding ? r + 1 : r;
    const unsigned at = place.chunk + (nearest - W::overlap) * job.row_chunks.value();
    const Words* const inputs = static_cast<const Words*>(job.source) + at;
    const Words own = *inputs;
    const T before =
        W::overlap > 0 && place.col > 0 ? reinterpret_cast<const T*>(inputs)[-1] : nothing;
    Partial partial{};
#pragma unroll
    for (int c = 0; c < Taps; ++c) {
      Partial next(every_other<T>(before, own, c - W::overlap), nearest * Taps + c);
      if constexpr (Kind == Pooling::max) {
        if (c < W::overlap && place.col == 0) next.pad_first_lane();
      }
      partial = c == 0 ? next : partial.followed_by(next);
    }
    return Kind == Pooling::average && is_padding ? Partial{} : partial;
  };
  Partial window = reduce_row(0);
#pragma unroll
  for (int r = 1; r < Taps; ++r) window = window.followed_by(reduce_row(r));

  const std::size_t output = std::size_t{place.thread} * lanes<T>;
  T* const y = static_cast<T*>(job.target) + output;
  if constexpr (Kind == Pooling::max) {
    store_whole(y, window.values());
    if (job.winners) store_whole(job.winners + output, window.taps_counted_from(0));
  } else {
    store_whole(y, window.times(1.0F / (Taps * Taps)));
  }
}

/// A thread adds up all that its inputs are owed. With 3×3, that involves the windows below its
/// own, and one to the right.
template <class T, Pooling Kind, int Taps>
__global__ void __launch_bounds__(threads) spread(const __grid_constant__ Job job) {
  using W = Window<Taps, 2>;
  constexpr int chunk = chunk_elements<T>;
  const Place place = own_place(job);
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  if (place.thread >= job.threads) return;

  const bool has_right = W::overlap > 0 && place.col + 1 < job.row_chunks.value();
  float sums[2][chunk] = {};
#pragma unroll
  for (int down = 0; down <= W::overlap; ++down) {
    const bool has_row = down == 0 || place.row + 1 < job.plane_rows.value();
    const unsigned at = place.thread + (has_row ? down * job.row_chunks.value() : 0);
    const std::size_t output = std::size_t{at} * lanes<T>;
    const WindowRow<T, lanes<T>> gradients(job.source, output, has_right);
    WindowRow<std::uint8_t, lanes<T>> winners{};
    if constexpr (Kind == Pooling::max) winners = {job.winners, output, has_right};
#pragma unroll
    for (int lane = 0; lane < lanes<T> + W::overlap; ++lane) {
      const float gradient = has_row ? float(gradients[lane]) : 0;
#pragma unroll
      for (int tap = 0; tap < Taps * Taps; ++tap) {
        const int row = 2 * down + tap / Taps - W::overlap;
        const int col = 2 * lane + tap % Taps - W::overlap;
        if (row < 0 || row >= 2 || col < 0 || col >= chunk) continue;
        if constexpr (Kind == Pooling::average) {
          sums[row][col] += gradient * (1.0F / (Taps * Taps));
        } else if (winners[lane] == tap) {
          sums[row][col] += gradient;
        }
      }
    }
  }
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    const std::size_t at = place.chunk + row * job.row_chunks.value();
    store_whole(static_cast<T*>(job.target) + at * chunk, round_to<T, chunk>(sums[row]));
  }
}

template <class T, Pooling Kind>
auto kernel_for(const Call& call) {
  if (call.problem.window.h == 2) return call.is_forward ? halve<T, Kind, 2> : spread<T, Kind, 2>;
  return call.is_forward ? halve<T, Kind, 3> : spread<T, Kind, 3>;
}

}  // namespace

bool try_halving(const Call& call) {
  const PoolProblem& problem = call.problem;
  const ImageShape& input = problem.input;
  const ImageShape output = problem.output();
  const int chunk = chunk_bytes / element_bytes(problem.type);
  const int padding = problem.window.h - 2;
  const bool halves = problem.stride.h == 2 && problem.padding == HeightWidth{padding, padding} &&
                      input.height == 2 * output.height && input.width == 2 * output.width;
  const bool has_one_weight =
      problem.pooling == Pooling::max || padding == 0 || problem.count_include_pad;
  if (problem.layout != Layout::nchw || !halves || !has_one_weight || input.width % chunk != 0 ||
      !call.is_aligned() || input.size() / chunk > largest_extent)
    return false;

  const Job job{Divisor(input.width / chunk),
                Divisor(output.height),
                static_cast<unsigned>(input.size() / chunk / 2),
                call.source,
                call.target,
                static_cast<std::uint8_t*>(call.winners)};
  const auto kernel = with_element_type(problem.type, [&]<class T>(T) {
    return problem.pooling == Pooling::max ? kernel_for<T, Pooling::max>(call)
                                           : kernel_for<T, Pooling::average>(call);
  });
  launch(kernel,
         {.grid = dim3(ceil_div<unsigned>(job.threads, threads)),
          .threads = threads,
          .starts_early = true},
         Device::current(), call.stream, job);
  return true;
}

}  // namespace warpbook::pool
