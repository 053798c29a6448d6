#include "kernels/primitives/norm/row_plan.hpp"

#include <algorithm>
#include <bit>

#include "common/arithmetic.hpp"

namespace warpbook::norm {
namespace {

using reduction::most_threads;  // which is also what a multiprocessor has the registers for
constexpr unsigned fewest_threads = 128;
constexpr int most_rows_per_block = 1024;
constexpr int chunk_bytes = 16;

reduction::TeamShape teams_of(unsigned threads_per_row) {
  const unsigned members = std::min<unsigned>(threads_per_row, most_threads);
  return {.line_bits = std::countr_zero(std::max(fewest_threads / members, 1U)),
          .member_bits = std::countr_zero(members),
          .cluster_blocks = static_cast<int>(threads_per_row / members)};
}

}  // namespace

std::optional<RowPlan> RowPlan::of(const AxisView& view, DataType type, const RowLimits& limits,
                                   const Device& device) {
  const std::int64_t needed_threads = ceil_div(view.length, limits.columns_per_thread);
  if (needed_threads > std::int64_t{limits.cluster_blocks} * most_threads) return std::nullopt;
  if (view.length * element_bytes(type) % chunk_bytes != 0) return std::nullopt;
  RowPlan plan{.rows = view.outer,
               .length = static_cast<int>(view.length),
               .teams = teams_of(std::bit_ceil<unsigned>(needed_threads)),
               .copies_async = device.has_mma};

  // As few whole waves of blocks as the limits allow.
  const int teams = plan.teams.lines();
  const std::int64_t groups = ceil_div(plan.rows, teams);
  const std::int64_t wave = ceil_div(device.multiprocessors * most_threads,
                                     plan.teams.threads() * plan.teams.cluster_blocks);
  const int most_turns = std::min(limits.turns, most_rows_per_block / teams);
  plan.blocks = std::min(groups, round_up(ceil_div(groups, most_turns), wave));
  plan.turns = ceil_div(groups, plan.blocks);
  plan.shared_bytes =
      plan.slots_bytes() + plan.teams.board_bytes() + plan.turns * teams * limits.bytes_per_row;
  if (plan.shared_bytes > device.shared_bytes_per_block) return std::nullopt;
  return plan;
}

}  // namespace warpbook::norm
