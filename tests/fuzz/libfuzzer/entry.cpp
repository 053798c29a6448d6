// The two functions that libFuzzer calls.
#include <csignal>
#include <cstddef>
#include <cstdint>

#include "tests/fuzz/harness.hpp"

/// libFuzzer's own time limit goes by the wall clock, which says little on a busy machine. This
/// turns the signal of `ulimit -t` into the one that asks it to print its totals and stop.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  warpbook::fuzz::check_reader({reinterpret_cast<const char*>(bytes), count});
  return 0;
}
