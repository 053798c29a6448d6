// cuDNN's recurrent networks, on our tensors.
#pragma once

#include <vector>

#include "cli/bench/candidate.hpp"
#include "cli/bench/cycle.hpp"
#include "kernels/recurrent/recurrent.hpp"

namespace warpbook::bench::sequences {

struct Entrant {
  Result result;                 // with a fault, if cuDNN has refused it already
  std::vector<Call> calls = {};  // one for each set. Their stream must outlive them
};

/// The forward pass by each of cuDNN's algorithms, in each precision that it has for the type. The
/// parameters are copied now, into cuDNN's layout. Only inputs and outputs are shared with `sets`.
std::vector<Entrant> cudnn_entrants(const RecurrentProblem& problem,
                                    const std::vector<RecurrentTensors>& sets);

}  // namespace warpbook::bench::sequences
