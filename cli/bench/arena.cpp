#include "cli/bench/arena.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>

namespace warpbook::bench {
namespace {

constexpr Seed first_seed = 1;
constexpr int replays_to_estimate = on_gpu ? 3 : 1;
constexpr int rounds_to_race = on_gpu ? 9 : 1;
constexpr double longest_estimate = 500;  // µs; a replay that is as long varies little
constexpr double long_call = 3000;        // µs; beside this, a launch and a warm cache are nothing
constexpr double hopeless_factor = 2;

template <class Step>
void attempt(Candidate& candidate, Step&& step) {
  if (candidate.result.failed()) return;
  cudaGetLastError();  // whatever a library left there is not this candidate's fault
  try {
    step();
  } catch (const std::exception& error) {
    candidate.result.fault = error.what();
    candidate.result.microseconds = not_measured;
    cudaGetLastError();
    if (const cudaError_t lasting = cudaDeviceSynchronize(); lasting != cudaSuccess) {
      throw CudaError(lasting, fmt::format("{} left the device unusable: {}",
                                           candidate.result.name_and_layout(), error.what()));
    }
  }
}

}  // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

double tensor_bytes(const ConvShape& shape, DataType type) {
  return static_cast<double>(shape.input_size() + shape.weight_size() + shape.output_size()) *
         element_bytes(type);
}

int sets_to_cycle(double bytes_per_set) {
  constexpr double cycled_bytes = 150e6;  // three times Hopper's L2
  constexpr double fewest = 2;
  constexpr double most = 32;
  return static_cast<int>(std::clamp(std::ceil(cycled_bytes / bytes_per_set), fewest, most));
}

void Arena::load(const ConvShape& shape, DataType type, const std::vector<Layout>& layouts,
                 Pass pass) {
  sets_.clear();
  fastest_ = std::numeric_limits<double>::infinity();
  const double bytes = tensor_bytes(shape, type);
  set_count_ = on_gpu ? sets_to_cycle(bytes) : 1;

  const double needed = bytes * set_count_ * static_cast<double>(layouts.size());
  const auto free_bytes = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return static_cast<double>(free);
  };
  if (needed > free_bytes()) workspace_ = {};
  if (needed > free_bytes()) {
    throw BadInput(
        fmt::format("{} needs {:.1f} GB to be timed, and the device has {:.1f} GB free; "
                    "try a smaller --batch, or one --layout",
                    describe(shape), needed / 1e9, free_bytes() / 1e9));
  }

  for (const Layout layout : layouts) {
    for (int set = 0; set < set_count_; ++set) {
      sets_[layout].emplace_back(ConvProblem{shape, type, layout, pass},
                                 RandomOperands{.seed = first_seed + set});
    }
  }
  CUDA_CHECK(cudaDeviceSynchronize());
}

void Arena::estimate(Candidate& candidate, double hopeless) {
  attempt(candidate, [&] {
    reserve_workspace(candidate.result.workspace_bytes);
    double& time = candidate.result.microseconds;
    poison(candidate);
    time = time_first_call(candidate);
    // A second chance, since the host may have been interrupted while it launched.
    if (time > hopeless && time < long_call) time = std::min(time, time_call(candidate));
    if (time > long_call) check_output(candidate);
    if (time > std::min(hopeless, long_call)) return;

    const Graph graph = capture(candidate);
    std::vector<double> times(time * set_count_ < longest_estimate ? replays_to_estimate : 1);
    for (double& replay : times) replay = time_replay(graph);
    time = median(times);
  });
}

void Arena::verify(Candidate& candidate) {
  if (candidate.result.is_verified()) return;
  attempt(candidate, [&] {
    reserve_workspace(candidate.result.workspace_bytes);
    poison(candidate);
    call(candidate, first_set(candidate));
    check_output(candidate);
  });
}

void Arena::race(std::vector<Candidate*> finalists, double budget) {
  std::erase_if(finalists, [&](const Candidate* finalist) {
    return finalist->result.is_verified() && is_straggling(finalist->result.microseconds);
  });

  // The graphs hold the workspace's address, so it must have its full size before the first.
  std::size_t most_workspace = 0;
  for (Candidate* finalist : finalists) {
    attempt(*finalist, [&] {
      reserve_workspace(finalist->result.workspace_bytes);
      most_workspace = std::max(most_workspace, finalist->result.workspace_bytes);
    });
  }
  reserve_workspace(most_workspace);

  struct Lane {
    Candidate* candidate;
    Graph graph;
    std::vector<double> times;
  };
  std::vector<Lane> lanes;
  for (Candidate* finalist : finalists) {
    attempt(*finalist, [&] {
      if (on_gpu) time_call(*finalist);  // a kernel may not be loaded during a capture
      Graph graph = capture(*finalist);
      poison(*finalist);
      CUDA_CHECK(cudaGraphLaunch(graph.get(), stream_.get()));
      check_output(*finalist);
      lanes.push_back({finalist, std::move(graph), {}});
    });
  }

  double spent = 0;
  for (int round = 0; round < rounds_to_race && spent < budget; ++round) {
    for (Lane& lane : lanes) {
      attempt(*lane.candidate, [&] {
        lane.times.push_back(time_replay(lane.graph));
        lane.candidate->result.microseconds = median(lane.times);
        spent += lane.times.back() * set_count_;
      });
    }
  }
}

bool Arena::is_straggling(double microseconds) const {
  return microseconds > std::max(long_call, hopeless_factor * fastest_);
}

void Arena::reserve_workspace(std::size_t bytes) {
  if (bytes <= workspace_.size()) return;
  workspace_ = {};  // so that the old and the new need not both fit
  workspace_ = DeviceBuffer<std::byte>(bytes);
}

void Arena::call(const Candidate& candidate, const ConvTrial& set) {
  candidate.launch(set.tensors(), workspace_.data(), stream_.get());
}

double Arena::time_call(const Candidate& candidate) {
  timer_.start();
  call(candidate, first_set(candidate));
  return timer_.stop();
}

/// A first call loads its kernels, and so must be repeated, unless it is slow even without that.
double Arena::time_first_call(const Candidate& candidate) {
  constexpr double negligible = 0.03;
  timer_.start();
  const auto start = std::chrono::steady_clock::now();
  call(candidate, first_set(candidate));
  const std::chrono::duration<double, std::micro> on_host =
      std::chrono::steady_clock::now() - start;
  const double time = timer_.stop();
  if (!on_gpu || (time > long_call && on_host.count() < negligible * time)) return time;
  return time_call(candidate);
}

Arena::Graph Arena::capture(const Candidate& candidate) {
  return capture_graph(stream_.get(), [&] {
    for (const ConvTrial& set : sets_.at(candidate.result.layout)) call(candidate, set);
  });
}

/// The time of one call. An untimed replay keeps the GPU busy while the timed one is enqueued.
double Arena::time_replay(const Graph& graph) {
  if (on_gpu) CUDA_CHECK(cudaGraphLaunch(graph.get(), stream_.get()));
  timer_.start();
  CUDA_CHECK(cudaGraphLaunch(graph.get(), stream_.get()));
  return timer_.stop() / set_count_;
}

/// NaN in the output and the workspace, so that nobody passes on what another left there.
void Arena::poison(const Candidate& candidate) {
  first_set(candidate).clear_output();
  if (const std::size_t bytes = candidate.result.workspace_bytes; bytes > 0) {
    CUDA_CHECK(cudaMemset(workspace_.data(), 0xFF, bytes));
  }
  CUDA_CHECK(cudaDeviceSynchronize());
}

void Arena::check_output(Candidate& candidate) {
  CUDA_CHECK(cudaStreamSynchronize(stream_.get()));
  const Verdict verdict = first_set(candidate).verify(candidate.error_bound);
  candidate.result.error = verdict.error;
  if (!verdict.passed) candidate.result.fault = describe(verdict, first_seed);
  fastest_ = std::min(fastest_, candidate.result.cost());
}

void Search::consider(Candidate& candidate) {
  // A plain call is a rough measure, and includes the host's time to launch.
  constexpr double launch_microseconds = 50;
  arena_.estimate(candidate, best_ * hopeless_factor + launch_microseconds);
  note(candidate);
}

void Search::note(Candidate& candidate) {
  if (candidate.result.cost() >= best_) return;
  arena_.verify(candidate);
  best_ = std::min(best_, candidate.result.cost());
}

}  // namespace warpbook::bench
