// What the two passes of a normalisation share on the host.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/primitives/norm.hpp"
#include "kernels/primitives/reduction/plan.hpp"

namespace warpbook::norm {

/// Throws BadInput if the problem makes no sense.
void check(const NormProblem& problem);

/// Whether a group is a channel of the whole batch. If not, it is a line of `lines_of`.
bool has_channel_statistics(const NormProblem& problem);
AxisView lines_of(const NormProblem& problem);

/// Sets an array to zero, unless it is null.
void clear(float* array, std::int64_t count, cudaStream_t stream);

/// The workspace starts with a record of four floats for each group. The rest is the skeleton's.
class Workspace {
 public:
  Workspace(const NormProblem& problem, void* memory);

  std::size_t records_bytes() const { return padded_groups_ * sizeof(float4); }
  template <class Record>
  Record* records() const {
    return static_cast<Record*>(memory_);
  }
  /// The same memory, as one of four arrays.
  float* factors(int which) const { return records<float>() + which * padded_groups_; }
  void* rest() const { return records<std::byte>() + records_bytes(); }

 private:
  void* memory_;
  std::int64_t padded_groups_;
};

/// The size of that rest, for a problem that is not empty.
std::size_t forward_scratch_bytes(const NormProblem& problem);
std::size_t backward_scratch_bytes(const NormProblem& problem);

}  // namespace warpbook::norm
