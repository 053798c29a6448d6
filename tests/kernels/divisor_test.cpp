// Division by a multiplication and a shift, against the host's own.
#include "kernels/divisor.cuh"

#include <climits>
#include <vector>

#include "common/random.hpp"
#include "tests/support/catch.hpp"

namespace warpbook::test {
namespace {

constexpr unsigned largest = INT_MAX;

/// Powers of two with their neighbours, and random numbers of every length: from 0 to `largest`.
std::vector<unsigned> awkward_numbers(Seed seed) {
  std::vector<unsigned> numbers{largest - 1, largest};
  for (int bit = 0; bit < 31; ++bit) {
    const unsigned power = 1U << bit;
    numbers.insert(numbers.end(), {power - 1, power, power + 1});
    for (int i = 0; i < 8; ++i) numbers.push_back(power + random_bits(seed, 8 * bit + i) % power);
  }
  return numbers;
}

TEST_CASE("a Divisor agrees with / and % up to 2^31 - 1", "[divisor]") {
  for (const unsigned value : awkward_numbers(1)) {
    if (value == 0) continue;
    const Divisor divisor(value);
    // A multiplier that is slightly off shows first beside the largest multiple.
    const unsigned last_multiple = largest / value * value;
    std::vector<unsigned> dividends = awkward_numbers(2);
    dividends.insert(dividends.end(), {value - 1, value, last_multiple - 1, last_multiple});

    std::vector<unsigned> wrong;
    for (const unsigned dividend : dividends) {
      const auto [quotient, remainder] = divisor.divide(dividend);
      const bool is_right = quotient == int(dividend / value) && remainder == int(dividend % value);
      if (!is_right) wrong.push_back(dividend);
    }
    CAPTURE(divisor.value(), wrong);
    REQUIRE(wrong.empty());
  }
}

}  // namespace
}  // namespace warpbook::test
