#include "cli/commands/doctor.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "cli/build_facts.hpp"
#include "cli/paths.hpp"
#include "cli/process.hpp"
#include "cli/sanitize/compute_sanitizer.hpp"
#include "cli/trial_kernel.hpp"
#include "common/backend.hpp"

namespace warpbook::cli {
namespace {

constexpr int oldest_cuda = 12;  // the first whose nvcc has C++20

/// Empty if what was looked for is not there.
using Found = std::optional<std::string>;

void print_row(std::string_view subject, const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line); subject = "") {
    fmt::print("{:<18} {}\n", subject, line);
  }
}

void report(std::string_view subject, const Found& found, const std::string& remedy) {
  print_row(subject, found.value_or("not found. " + remedy));
}

/// The rest of the line of `text` on which `marker` first appears.
Found line_after(const Found& text, std::string_view marker = "") {
  const std::size_t position = text ? text->find(marker) : std::string::npos;
  if (position == std::string::npos) return std::nullopt;
  const std::size_t start = position + marker.size();
  return text->substr(start, text->find('\n', start) - start);
}

int major_version(const Found& version) {
  return version ? std::atoi(version->c_str()) : 0;
}

Found query_gpus(const std::string& fields) {
  return output_of({"nvidia-smi", "--query-gpu=" + fields, "--format=csv,noheader"});
}

void report_installation() {
  print_row("installed in", prefix());
  print_row("headers", header_root());
  print_row("chapters and docs", book_root());
}

void report_build_tools() {
  report("compiler", line_after(output_of({tool(build_facts::compiler, "c++"), "--version"})),
         is_installed() ? "`run`, `sanitize` and `exercise` need g++ 12 or later."
                        : "`run FILE.cu` needs one; ./warpbook installs it.");
  if (is_installed()) return;
  report("CMake", line_after(output_of({"cmake", "--version"}), "version "),
         "Building needs it; ./warpbook installs it.");
}

void report_toolkit_and_driver() {
  const Found nvcc =
      line_after(output_of({tool(build_facts::nvcc, "nvcc"), "--version"}), "release ");
  const std::string get_toolkit =
      "To use a GPU, install CUDA 12 or 13: https://developer.nvidia.com/cuda-downloads";
  report("nvcc", nvcc, get_toolkit);
  if (nvcc && major_version(nvcc) < oldest_cuda) print_row("", "Too old. " + get_toolkit);

  report("driver", line_after(query_gpus("driver_version")),
         "With an NVIDIA GPU, install its driver and reboot (under WSL, the Windows one).");
  const int driver_cuda = major_version(line_after(output_of({"nvidia-smi"}), "CUDA Version:"));
  if (driver_cuda > 0 && driver_cuda < major_version(nvcc)) {
    print_row("", fmt::format("Too old: it runs CUDA {} at most, and nvcc is CUDA {}. Update the "
                              "driver, or install the older toolkit.",
                              driver_cuda, major_version(nvcc)));
  }
  report("GPU", query_gpus("name,compute_cap,memory.total"), "The CPU back end needs none.");
}

void report_optional_tools() {
  report("compute-sanitizer",
         line_after(output_of({find_compute_sanitizer(), "--version"}), "Version "),
         "`sanitize` needs it on a GPU. It comes with the CUDA toolkit.");
  if (!on_gpu) {
    report("addr2line", line_after(output_of({"addr2line", "--version"})),
           "`sanitize` needs it to name the lines of its findings. Install binutils.");
    print_row("cuDNN", "not used by the CPU back end");
  } else {
    report("cuDNN",
           build_facts::cudnn_version.empty() ? Found() : Found(build_facts::cudnn_version),
           "Only benchmarks use it. Install cuDNN 9, or set CUDNN_ROOT; then delete build/cuda.");
  }
}

bool report_trial_kernel() {
  try {
    run_trial_kernel();
    print_row("kernels", "run correctly on " + describe_backend());
    return true;
  } catch (const std::exception& error) {
    print_row("kernels", fmt::format("DO NOT RUN: {}", error.what()));
    return false;
  }
}

}  // namespace

ExitStatus doctor() {
  print_row("back end", on_gpu ? fmt::format("{}, built for architectures {}", backend_name,
                                             build_facts::architectures)
                               : backend_name);
  if (is_installed()) report_installation();
  report_build_tools();
  report_toolkit_and_driver();
  report_optional_tools();
  return report_trial_kernel() ? ExitStatus::success : ExitStatus::wrong_result;
}

}  // namespace warpbook::cli
