#include "cli/bench/sequences/verdicts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <exception>

namespace warpbook::bench::sequences {

void judge(Result& result, const Evidence& evidence, double bound) {
  if (result.failed()) return;
  const Verdict verdict = verify(evidence.sample, evidence.expected, bound);
  result.error = std::fmax(result.error, verdict.error);
  if (const auto index = evidence.tensor.values().first_non_finite()) {
    result.fault = fmt::format("element {} of {} is not finite", *index, evidence.name);
  } else if (!verdict.passed) {
    result.fault = fmt::format("the sample of {}: {}", evidence.name, describe(verdict));
  }
}

void attempt(Result& result, const std::function<void()>& step) {
  try {
    step();
  } catch (const Unsupported&) {
    throw;
  } catch (const std::exception& error) {
    result.fault = error.what();
    cudaDeviceSynchronize();  // what it did enqueue must not write over the next one's output
    cudaGetLastError();
  }
}

}  // namespace warpbook::bench::sequences
