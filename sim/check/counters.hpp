// Counts what each line asks of memory, as a profiler would.
//
// Lanes run one after the other here, so each keeps a trace. Replaying a warp's traces side by side
// shows which accesses the hardware would issue together, as one request.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/check/access.hpp"
#include "sim/check/grid.hpp"
#include "sim/check/inquiry.hpp"
#include "sim/check/source_lines.hpp"

namespace warpbook::sim::check {

class Counters {
 public:
  enum class Operation : std::uint8_t { load, store, atomic };

  struct Instruction {
    Site site = Site::unknown;
    bool is_shared = false;
    Operation operation = Operation::load;
    std::uint8_t bytes = 0;  // 0 marks the start of a basic block

    auto operator<=>(const Instruction&) const = default;
  };

  struct Step {
    Address address;  // of the data, or of the basic block
    int depth;
    Instruction instruction;
  };
  using Traces = std::vector<std::vector<Step>>;  // by thread

  void start_block(int threads) { traces_.resize(threads); }
  void swap_block(Traces& other) { traces_.swap(other); }
  void note_basic_block(const Thread& thread, Address basic_block);
  void note_access(const Thread& thread, const Access& access, Space space, Site site);
  /// For when the warp's lanes are all at one place: a barrier, or their end.
  void replay_warp(int warp);

  std::string table(const SourceLines& lines) const;
  Tally tally() const;

 private:
  void count_request(const Instruction& instruction, std::span<const Address> lanes);

  Traces traces_;
  std::map<Instruction, Totals> counts_;
};

}  // namespace warpbook::sim::check
