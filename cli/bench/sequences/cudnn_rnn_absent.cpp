// Takes the place of cudnn_rnn.cpp in a build without cuDNN.
#include "cli/bench/sequences/cudnn_rnn.hpp"

namespace warpbook::bench::sequences {

std::vector<Entrant> cudnn_entrants(const RecurrentProblem& /*problem*/,
                                    const std::vector<RecurrentTensors>& /*sets*/) {
  return {};
}

}  // namespace warpbook::bench::sequences
