#include "kernels/primitives/broadcast.hpp"

#include <cmath>
#include <type_traits>

#include "kernels/primitives/elementwise/skeleton.cuh"

namespace warpbook {
namespace {

using namespace elementwise;

struct AnyArithmetic : Choice {
  Arithmetic operation;
  bool is_swapped = false;  // the operands arrive as b, a

  template <class Use>
  __device__ __forceinline__ void choose(const Use& use) const {
    switch (operation) {
      case Arithmetic::add:
        return use([](float a, float b) { return a + b; });
      case Arithmetic::subtract:
        return use([this](float a, float b) { return is_swapped ? b - a : a - b; });
      case Arithmetic::multiply:
        return use([](float a, float b) { return a * b; });
      case Arithmetic::divide:
        return use(
            [this](float a, float b) { return (is_swapped ? b : a) / (is_swapped ? a : b); });
      case Arithmetic::maximum:  // fmaxf would drop a NaN
        return use([](float a, float b) { return a > b || std::isnan(a) ? a : b; });
      default:
        return use([](float a, float b) { return a < b || std::isnan(a) ? a : b; });
    }
  }
};

}  // namespace

Extents broadcast_extents(const Extents& a, const Extents& b) {
  element_count(a);
  element_count(b);
  Extents result = a.size() > b.size() ? a : b;
  const Extents& shorter = a.size() > b.size() ? b : a;
  auto extent = result.end() - shorter.size();
  for (const std::int64_t other : shorter) {
    if (*extent == 1) *extent = other;
    if (other != 1 && other != *extent) {
      throw BadInput(describe(a) + " and " + describe(b) + " cannot be broadcast together");
    }
    ++extent;
  }
  return result;
}

void broadcast(const BroadcastProblem& problem, const void* a, const void* b, void* result,
               cudaStream_t stream) {
  const Extents extents = broadcast_extents(problem.a, problem.b);
  const bool a_is_dense = element_count(problem.a) == element_count(extents);
  const bool b_is_dense = element_count(problem.b) == element_count(extents);
  const AnyArithmetic function{{}, problem.operation, b_is_dense && !a_is_dense};
  with_element_type(problem.type, [&](auto element) {
    using T = decltype(element);
    const Repeated<T> repeated_a{problem.a, {static_cast<const T*>(a)}};
    const Repeated<T> repeated_b{problem.b, {static_cast<const T*>(b)}};
    const auto run = [&](const auto& first, const auto& second) {
      apply(function, extents, stream, Output<T>(result), first, second);
    };
    if (a_is_dense && b_is_dense) return run(Dense<T>(a), Dense<T>(b));
    if (a_is_dense) return run(Dense<T>(a), repeated_b);
    if (b_is_dense) return run(Dense<T>(b), repeated_a);
    run(repeated_a, repeated_b);
  });
}

void convert(std::int64_t count, DataType from_type, const void* from, DataType to_type, void* to,
             cudaStream_t stream) {
  with_element_type(from_type, [&]<class From>(From) {
    with_element_type(to_type, [&]<class To>(To) {
      if constexpr (!std::is_same_v<From, To>) {
        apply(Unchanged{}, {count}, stream, Output<To>(to), Dense<From>(from));
      } else if (element_count({count}) > 0) {
        require_array(from, "the source");
        require_array(to, "the target");
        if (from == to) return;
        CUDA_CHECK(cudaMemcpyAsync(to, from, count * sizeof(To), cudaMemcpyDeviceToDevice, stream));
      }
    });
  });
}

}  // namespace warpbook
