#include "cli/commands/bench.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <utility>
#include <vector>

#include "cli/bench/contest.hpp"
#include "cli/bench/cufft/peer.hpp"
#include "cli/bench/gemm/contest.hpp"
#include "cli/bench/inference/contest.hpp"
#include "cli/bench/peer_times.hpp"
#include "cli/bench/primitives/contest.hpp"
#include "cli/bench/sequences/contest.hpp"
#include "cli/byte_size.hpp"
#include "cli/find_table.hpp"
#include "common/backend.hpp"
#include "common/io/files.hpp"
#include "common/limits.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;
using namespace warpbook::bench;

std::vector<Layer> layers_to_time(const BenchOptions& options) {
  if (options.batch && *options.batch < 1) throw BadInput("--batch must be at least 1");
  std::vector<Layer> layers;
  const Selection selection{options.only, options.skip};
  for (Layer& layer : selection.of(read_layer_table(find_table(options.table)))) {
    layer.shape.batch = options.batch.value_or(layer.shape.batch);
    validate(layer.shape);
    if (layer.shape.batch > 0) {
      layers.push_back(layer);
    } else {
      fmt::print(stderr, "{} is left out: an empty batch has nothing to time\n", layer.name);
    }
  }
  if (layers.empty()) throw BadInput(options.table + " has no layer to time");
  return layers;
}

Rules rules_for(const BenchOptions& options) {
  // NHWC first: it usually wins, and a search that has a good time drops the rest sooner.
  Rules rules{.type = options.type.value_or(DataType::fp32),
              .layouts = {Layout::nhwc, Layout::nchw},
              .find = options.find,
              .list_kernels = options.list_kernels,
              .pass = options.pass};
  if (options.layout) rules.layouts = {*options.layout};
  const auto entry = [&](std::string_view algorithm) {
    return ConvOptions{.algorithm = std::string(algorithm),
                       .workspace_limit = parse_workspace_limit(options.workspace_limit),
                       .main_loop = options.main_loop};
  };
  if (options.algorithm == "all") {
    for (const ConvAlgorithm& algorithm : conv_algorithms()) {
      rules.entries.push_back(entry(algorithm.name));
    }
    rules.automatic = entry("auto");
  } else {
    rules.entries.push_back(entry(options.algorithm));
  }
  return rules;
}

void warn_if_slow(double multiply_adds, const char* remedy) {
  constexpr double bearable_on_cpu = 2e8;  // multiply-adds; each is simulated several times over
  if (on_gpu || multiply_adds <= bearable_on_cpu) return;
  fmt::print(stderr,
             "warning: simulating {:.1f} billion multiply-adds on the CPU will take very long, and "
             "tells nothing of GPU speed. Try {}.\n",
             multiply_adds / 1e9, remedy);
}

/// Also records in the report who the peer is, or why there is none.
std::optional<Peer> open_peer(const BenchOptions& options, Report& report) {
  std::optional<Peer> peer;
  std::string& description = report.peer_description;
  try {
    if (options.no_peer) throw PeerUnavailable("--no-peer");
    peer = with_cufft(open_cudnn(!options.quick_peer));
    report.cudnn_version = peer->version;
    description = "the fastest of cuDNN " + peer->version + "'s plans and legacy algorithms";
    if (options.quick_peer) description += ", without the plans that compile at run time";
    if (report.type == DataType::fp32 && report.pass == Pass::forward) {
      description += ", and cuFFT where a group has one channel";
    }
    if (options.peer_times) description += ", and the times in " + *options.peer_times;
  } catch (const PeerUnavailable& reason) {
    description = options.peer_times ? "only the times in " + *options.peer_times : "none";
    description += fmt::format(" ({})", reason.what());
  }
  return peer;
}

void print_outcome(const LayerReport& layer, std::chrono::duration<double> spent) {
  for (const Result& failure : layer.failures) {
    fmt::print(stderr, "  {}: {}\n", failure.name_and_layout(), failure.fault);
  }
  const Result& ours = layer.fastest().best;
  std::string line = ours.failed() ? "no right result"
                                   : fmt::format("{:.1f} us{}", ours.microseconds, timing_caveat);
  if (!std::isnan(layer.peer.microseconds)) {
    line += fmt::format(", peer {:.1f} us", layer.peer.microseconds);
  }
  fmt::print(stderr, "  {}; measured in {:.1f} s\n", line, spent.count());
}

/// Returns whether it could, since one warning is enough.
bool save_winners(const std::vector<Winner>& winners) {
  const std::string obstacle = winners.empty() ? "" : TuningCache().remember(winners);
  if (!obstacle.empty()) fmt::print(stderr, "  warning: the winners are not saved: {}\n", obstacle);
  return obstacle.empty();
}

ExitStatus bench_layers(const BenchOptions& options) {
  if (options.size || options.svg) throw BadInput("--size and --svg are for `bench gemm` alone");
  const std::vector<Layer> layers = layers_to_time(options);
  const Rules rules = rules_for(options);
  Report report{.table = fs::path(options.table).stem(),
                .device = current_device_properties().name,
                .type = rules.type,
                .pass = rules.pass,
                .selection = {options.only, options.skip},
                .batch = options.batch,
                .layout = options.layout,
                .main_loop = options.main_loop,
                .searched = options.find};
  for (const ConvOptions& entry : rules.entries) {
    if (entry.algorithm != "auto") report.algorithms.push_back(entry.algorithm);
  }

  for (const Layer& layer : layers) require_supported(layer, rules);
  std::vector<std::vector<Result>> recorded(layers.size());
  if (options.peer_times) {
    if (!on_gpu) throw BadInput("--peer-times compares GPU times, and this is the CPU back end");
    recorded = read_peer_times(*options.peer_times, report.device, layers, rules.type,
                               rules.layouts, rules.pass);
  }
  double multiply_adds = 0;
  for (const Layer& layer : layers) multiply_adds += layer.shape.multiply_adds();
  warn_if_slow(multiply_adds, "--batch 1, one --layout, or a smaller table");

  Arena arena;  // before the peer, whose handles keep the arena's stream until they are destroyed
  const std::optional<Peer> peer = open_peer(options, report);
  fmt::print(stderr, "peer: {}\n", report.peer_description);
  if (on_gpu) report.roofline = measure_roofline(rules.type);

  bool all_right = true;
  bool can_save = true;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    fmt::print(stderr, "[{}/{}] {}: {}\n", i + 1, layers.size(), layers[i].name,
               describe(layers[i].shape));
    const auto start = std::chrono::steady_clock::now();
    LayerReport& row = report.layers.emplace_back(hold_contest(layers[i], rules, peer, arena));
    for (const Result& timed : recorded[i]) row.admit(timed);
    if (report.roofline) {
      row.floor_microseconds =
          report.roofline->floor_microseconds(row.layer.shape, rules.type, rules.pass);
    }
    all_right = all_right && row.failures.empty();
    can_save = can_save && save_winners(row.winners);
    print_outcome(row, std::chrono::steady_clock::now() - start);
  }

  fmt::print("{}", options.json ? as_json(report) : as_text(report));
  return all_right ? ExitStatus::success : ExitStatus::wrong_result;
}

void refuse_layer_options(const BenchOptions& options) {
  const BenchOptions defaults;
  const std::pair<const char*, bool> given[] = {
      {"--dtype", options.type.has_value()},
      {"--layout", options.layout.has_value()},
      {"--algo", options.algorithm != defaults.algorithm},
      {"--main-loop", options.main_loop.has_value()},
      {"--workspace-limit", options.workspace_limit.has_value()},
      {"--batch", options.batch.has_value()},
      {"--pass", options.pass != defaults.pass},
      {"--only", !options.only.empty()},
      {"--skip", !options.skip.empty()},
      {"--find", options.find},
      {"--kernels", options.list_kernels},
      {"--peer-times", options.peer_times.has_value()},
      {"--quick-peer", options.quick_peer}};
  for (const auto& [flag, is_given] : given) {
    if (is_given) throw BadInput(fmt::format("{} is for tables of layers, not for gemm", flag));
  }
}

ExitStatus bench_gemm(const BenchOptions& options) {
  constexpr int default_size = 4096;
  refuse_layer_options(options);
  const int size = options.size.value_or(default_size);
  if (size < 1) throw BadInput("--size must be at least 1");
  require_short_sum(size);
  if (options.svg) {
    if (!on_gpu) throw BadInput("--svg draws GPU speeds, and this is the CPU back end");
    require_writable(*options.svg);
  }
  warn_if_slow(std::pow(size, 3), "--size 256");

  const GemmReport report = hold_gemm_contests(size, !options.no_peer);
  fmt::print("{}", options.json ? as_json(report) : as_text(report));
  if (options.svg) write_file(*options.svg, as_svg(report));
  return report.all_right() ? ExitStatus::success : ExitStatus::wrong_result;
}

/// Refuses every flag of the layers' and of gemm's, but the one that this benchmark takes too.
void refuse_kernel_options(const BenchOptions& options, std::string_view taken) {
  const BenchOptions defaults;
  const std::pair<const char*, bool> given[] = {
      {"--algo", options.algorithm != defaults.algorithm},
      {"--main-loop", options.main_loop.has_value()},
      {"--workspace-limit", options.workspace_limit.has_value()},
      {"--batch", options.batch.has_value()},
      {"--layout", options.layout.has_value()},
      {"--pass", options.pass != defaults.pass},
      {"--find", options.find},
      {"--kernels", options.list_kernels},
      {"--quick-peer", options.quick_peer},
      {"--size", options.size.has_value()},
      {"--svg", options.svg.has_value()}};
  for (const auto& [flag, is_given] : given) {
    if (is_given && flag != taken)
      throw BadInput(fmt::format("{} is not for `bench {}`", flag, options.table));
  }
}

template <class AnyReport>
ExitStatus publish(const AnyReport& report, const BenchOptions& options) {
  fmt::print("{}", options.json ? as_json(report) : as_text(report));
  return report.all_right() ? ExitStatus::success : ExitStatus::wrong_result;
}

ExitStatus bench_primitives(const BenchOptions& options) {
  refuse_kernel_options(options, "--layout");
  const primitives::Request request{options.type.value_or(DataType::fp32),
                                    options.layout,
                                    {options.only, options.skip},
                                    options.peer_times};
  return publish(hold_contest(request), options);
}

ExitStatus bench_inference(const BenchOptions& options) {
  refuse_kernel_options(options, "--batch");
  const inference::Request request{options.type.value_or(DataType::fp32),
                                   options.batch,
                                   {options.only, options.skip},
                                   options.peer_times};
  return publish(hold_contest(request), options);
}

ExitStatus bench_sequences(const BenchOptions& options) {
  refuse_kernel_options(options, "--main-loop");
  const sequences::Request request{options.table,      options.type.value_or(DataType::fp16),
                                   options.main_loop,  {options.only, options.skip},
                                   options.peer_times, options.no_peer};
  return publish(hold_contest(request), options);
}

}  // namespace

ExitStatus bench(const BenchOptions& options) {
  if (options.table == "attention" || options.table == "lstm") return bench_sequences(options);
  if (options.table == "inference") return bench_inference(options);
  if (options.table == "primitives") return bench_primitives(options);
  return options.table == "gemm" ? bench_gemm(options) : bench_layers(options);
}

}  // namespace warpbook::cli
