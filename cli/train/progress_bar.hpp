// Progress, on standard error: a bar on a terminal, and a line now and then anywhere else.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace warpbook::cli::training {

/// It wipes itself off the terminal when it ends.
class ProgressBar {
 public:
  ProgressBar(std::string label, std::int64_t total);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Cheap enough for every step: most calls only read the clock.
  void show(std::int64_t done, double loss);

 private:
  std::string label_;
  std::int64_t total_;
  bool is_on_terminal_;
  std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
  std::size_t columns_used_ = 0;
};

}  // namespace warpbook::cli::training
