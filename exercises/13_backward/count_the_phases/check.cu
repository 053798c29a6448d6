#include <algorithm>

#include "exercises/harness/check.hpp"

namespace {

/// How many windows cover each place along one axis.
std::vector<int> coverage(int length, int taps, int stride, int padding) {
  std::vector<int> windows(length);
  for (int start = -padding; start + taps <= length + padding; start += stride) {
    for (int place = std::max(start, 0); place < std::min(start + taps, length); ++place) {
      ++windows[place];
    }
  }
  return windows;
}

}  // namespace

void warpbook::exercise::check() {
  constexpr int middle = 112;
  const std::vector<int> stem = coverage(2 * middle, 7, 2, 3);
  const auto [fewest, most] = std::minmax(stem[middle], stem[middle + 1]);
  predicted("most taps", most * most);
  predicted("fewest taps", fewest * fewest);
  predicted("corner terms", stem[0] * stem[0]);

  constexpr int width = 10;
  constexpr int taps = 2;
  const int reached = std::ranges::count(coverage(width, taps, 3, 0), 1);
  const int outputs = reached / taps;
  predicted("output width", outputs);
  predicted("unreached pixels", width * width - reached * reached);
}
