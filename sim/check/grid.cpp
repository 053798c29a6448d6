#include "sim/check/grid.hpp"

#include "sim/device/block.hpp"

namespace warpbook::sim::check {
namespace {

std::string index_text(unsigned rank, dim3 size) {
  return to_string(index_of(rank, size));
}

}  // namespace

std::string Grid::name_of(std::uint32_t block_rank, int thread_rank) const {
  return "block " + index_text(block_rank, launch.grid) + ", thread " +
         index_text(thread_rank, launch.block);
}

std::string Grid::where(int thread_rank) const {
  return std::string(launch.name) + ", " + name_of(block, thread_rank);
}

}  // namespace warpbook::sim::check
