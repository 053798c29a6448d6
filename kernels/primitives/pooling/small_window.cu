// Chooses among the kernels for small windows.
#include "kernels/primitives/pooling/backward.cuh"
#include "kernels/primitives/pooling/forward.cuh"
#include "kernels/primitives/pooling/in_chunks.cuh"
#include "kernels/primitives/pooling/staged.cuh"

namespace warpbook::pool {
namespace {

template <class Pass>
bool try_either(const Call& call) {
  return in_chunks::try_to_run<Pass>(call) || staged::try_to_run<Pass>(call);
}

template <class T, Pooling Kind>
bool try_kind(const Call& call) {
  const bool goes_forward = call.is_forward || call.is_box();  // which is the cheaper pass
  return goes_forward ? try_either<Forward<T, Kind>>(call) : try_either<Backward<T, Kind>>(call);
}

}  // namespace

bool try_small_window(const Call& call) {
  const PoolProblem& problem = call.problem;
  if (!has_small_window(problem)) return false;
  if (try_halving(call) || try_box_filter(call)) return true;
  return with_element_type(problem.type, [&]<class T>(T) {
    return problem.pooling == Pooling::max ? try_kind<T, Pooling::max>(call)
                                           : try_kind<T, Pooling::average>(call);
  });
}

}  // namespace warpbook::pool
