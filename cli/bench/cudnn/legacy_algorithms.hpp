// The algorithms of cudnnConvolutionForward, BackwardData and BackwardFilter. In fp32 they often
// beat every plan of the graph API.
#pragma once

#include <vector>

#include "cli/bench/candidate.hpp"
#include "cli/bench/cudnn/library.hpp"

namespace warpbook::bench::cudnn {

/// Those that accept the problem. Throws Error if cuDNN cannot even describe it.
std::vector<Candidate> legacy_algorithms(const ConvProblem& problem, const Handle& handle);

}  // namespace warpbook::bench::cudnn
