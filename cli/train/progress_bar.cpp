#include "cli/train/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace warpbook::cli::training {

ProgressBar::ProgressBar(std::string label, std::int64_t total)
    : label_(std::move(label)), total_(total), is_on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (columns_used_ > 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(columns_used_), "");
}

void ProgressBar::show(std::int64_t done, double loss) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown_ < (is_on_terminal_ ? 50ms : 15s)) return;
  last_shown_ = now;

  constexpr int width = 30;
  const std::string line =
      fmt::format("{} [{:<{}}] {}/{}  loss {:.4f}", label_, std::string(done * width / total_, '='),
                  width, done, total_, loss);
  if (is_on_terminal_) {
    fmt::print(stderr, "\r{:<{}}", line, columns_used_ + 1);
    columns_used_ = line.size();
  } else {
    fmt::print(stderr, "{}\n", line);
  }
}

}  // namespace warpbook::cli::training
