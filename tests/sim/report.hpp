// How a test reads the CPU back end's report of a fault.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

#include "common/check.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace warpbook::test {

/// Runs the queued kernels, and returns what that printed followed by the error's name.
inline std::string report() {
  const TemporaryFolder folder;
  const int terminal = dup(STDERR_FILENO);
  std::FILE* log = std::fopen((folder / "log").c_str(), "w");
  REQUIRE(log);
  dup2(fileno(log), STDERR_FILENO);
  const cudaError_t error = cudaDeviceSynchronize();
  dup2(terminal, STDERR_FILENO);
  close(terminal);
  std::fclose(log);

  CHECK(cudaGetLastError() == error);
  CHECK(cudaDeviceSynchronize() == error);  // a fault stays until the reset
  CUDA_CHECK(cudaDeviceReset());
  return read_file(folder / "log") + cudaGetErrorName(error);
}

}  // namespace warpbook::test
