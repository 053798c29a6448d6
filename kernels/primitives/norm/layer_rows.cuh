// Layer normalisation has a scale and a shift for each column, and fetching them anew for each row
// would cost more than the row itself. So its blocks stay for several rows, and a thread meets the
// same columns in each. All that belongs to those columns then lives in its registers.
//
// That leaves room for few threads, so each asks for its chunks of later rows early. They wait in
// shared memory, in slots that no other thread touches, and so need no barrier.
#pragma once

#include <cstdint>

#include "kernels/primitives/norm/row_plan.hpp"
#include "kernels/primitives/reduction/skeleton.cuh"

namespace warpbook::norm {

inline LaunchShape launch_shape(const RowPlan& plan) {
  const reduction::TeamShape& teams = plan.teams;
  return {dim3(checked_grid(plan.blocks), teams.cluster_blocks), teams.threads(),
          std::size_t(plan.shared_bytes), true, teams.cluster_blocks};
}

/// One thread's view of its block's rows. The tensors must be aligned.
template <class T, int Inputs, int Columns>
class LayerRows {
  static constexpr int chunk = chunk_elements<T>;
  static constexpr int chunks = Columns / chunk;
  static constexpr int slots = slot_bytes_per_thread / chunk_bytes;
  static constexpr int stages = slots / (Inputs * chunks);
  using Piece = reduction::Piece<chunk>;

 public:
  /// A value for each of the thread's columns.
  struct Parameters {
    Vector<float, chunk> of_chunk[chunks];
    __device__ __forceinline__ auto at(const Piece& piece) const {
      return of_chunk[piece.position / chunk];
    }
  };

  /// Like a Share, but in registers. A piece's position counts only this thread's columns.
  struct Row {
    std::int64_t line;
    unsigned turn;
    int present_chunks;  // none, if the team has run out of rows before the rest of its block
    T* result;
    int step;
    Piece pieces[chunks];

    template <class Visit>
    __device__ __forceinline__ void read(const Visit& visit) const {
#pragma unroll
      for (int i = 0; i < chunks; ++i) {
        if (i < present_chunks) visit(pieces[i]);
      }
    }
    template <class Visit>
    __device__ __forceinline__ void rewrite(const Visit& visit) const {
      read([&](Piece piece) {
        visit(piece);
        reduction::pack(piece.x, result + piece.position / chunk * step);
      });
    }
  };

  const reduction::Team team;

  /// Asks for the first rows.
  __device__ __forceinline__ LayerRows(const RowPlan& plan, const reduction::Tensors& tensors)
      : team(plan.teams, dynamic_shared_memory<unsigned char>() + plan.slots_bytes()),
        plan_(plan),
        tensors_(tensors),
        step_(plan.teams.members() * chunk),
        first_column_(blockIdx.y * chunks * step_ + team.member() * chunk),
        present_chunks_((plan.length - first_column_ + step_ - 1) / step_) {
    // Absent chunks are unpacked like the others, since that is quicker than asking.
#pragma unroll
    for (int i = 0; i < slots; ++i) *reinterpret_cast<uint4*>(slot(0, 0, i)) = {};
    reduction::follow_previous_grid();
#pragma unroll
    for (int turn = 0; turn < stages; ++turn) request(line_of(turn, team.line()), turn);
  }

  /// The row that one of the block's teams gets. It may be beyond the last.
  __device__ __forceinline__ std::int64_t line_of(unsigned turn, int which_team) const {
    return ((std::uint64_t{turn} * gridDim.x + blockIdx.x) << plan_.teams.line_bits) + which_team;
  }

  /// The column of a position in a Row. It may be beyond the row's end.
  __device__ __forceinline__ int column_of(int position) const {
    return first_column_ + position / chunk * step_ + position % chunk;
  }

  __device__ __forceinline__ Parameters load(const float* array, float absent) const {
    const reduction::Along along(array, 0, absent);
    Parameters loaded{};
#pragma unroll
    for (int i = 0; i < chunks; ++i) {
      if (i < present_chunks_) loaded.of_chunk[i] = along.at(Piece{column_of(i * chunk), 1});
    }
    return loaded;
  }

  /// The whole block calls visit(row) equally often, so that teams can merge in it.
  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) const {
    for (unsigned turn = 0; line_of(turn, 0) < plan_.rows; ++turn) {
      const int stage = turn % stages;
      const std::int64_t line = line_of(turn, team.line());
      Row row{line, turn, chunks_in(line), static_cast<T*>(tensors_.result) + offset_of(line),
              step_};
      reduction::wait_for_chunks<stages - 1>(plan_.copies_async);
#pragma unroll
      for (int i = 0; i < chunks; ++i) {
        row.pieces[i].position = i * chunk;
        reduction::unpack(slot(stage, 0, i), row.pieces[i].x);
        if constexpr (Inputs == 2) reduction::unpack(slot(stage, 1, i), row.pieces[i].dy);
      }
      request(line_of(turn + stages, team.line()), stage);
      visit(row);
    }
  }

 private:
  __device__ __forceinline__ int chunks_in(std::int64_t line) const {
    return line < plan_.rows ? present_chunks_ : 0;
  }
  __device__ __forceinline__ std::int64_t offset_of(std::int64_t line) const {
    return line * plan_.length + first_column_;
  }

  /// Each warp's slots are together, so that all but `stage` becomes a constant offset.
  __device__ __forceinline__ T* slot(int stage, int input, int which) const {
    const unsigned warp = threadIdx.x / warp_threads, lane = threadIdx.x % warp_threads;
    const int number = warp * slots + (stage * Inputs + input) * chunks + which;
    return dynamic_shared_memory<T>() + (number * warp_threads + lane) * chunk;
  }

  __device__ __forceinline__ void request(std::int64_t line, int stage) const {
    const T* x = static_cast<const T*>(tensors_.x) + offset_of(line);
    const T* dy = Inputs == 2 ? static_cast<const T*>(tensors_.dy) + offset_of(line) : nullptr;
    reduction::request_chunks(plan_.copies_async, [&](const auto& copy) {
#pragma unroll
      for (int i = 0; i < chunks; ++i) {
        if (i >= chunks_in(line)) continue;
        copy(slot(stage, 0, i), x + i * step_);
        if constexpr (Inputs == 2) copy(slot(stage, 1, i), dy + i * step_);
      }
    });
  }

  const RowPlan& plan_;
  const reduction::Tensors& tensors_;
  int step_, first_column_;  // of the thread's chunks
  int present_chunks_;
};

}  // namespace warpbook::norm
