#include "cli/bench/cycle.hpp"

#include "cli/bench/arena.hpp"

namespace warpbook::bench {
namespace {

constexpr int most_rounds = on_gpu ? 9 : 1;
constexpr double longest_timing = 50e3;  // µs; rounds that are slow enough to reach it vary little

double median_round(const std::function<void()>& enqueue_round, cudaStream_t stream) {
  Timer timer(stream);
  std::vector<double> times;
  double spent = 0;
  while (std::ssize(times) < most_rounds && spent < longest_timing) {
    if (on_gpu) enqueue_round();  // keeps the GPU busy while the timed one is enqueued
    timer.start();
    enqueue_round();
    spent += times.emplace_back(timer.stop());
  }
  return median(times);
}

void make_all(const std::vector<Call>& calls, cudaStream_t stream) {
  for (const Call& call : calls) call(stream);
}

}  // namespace

double time_in_graph(const std::vector<Call>& calls, cudaStream_t stream) {
  if (on_gpu) calls.back()(stream);  // a kernel may not be loaded during a capture
  const Owned<cudaGraphExec_t> graph = capture_graph(stream, [&] { make_all(calls, stream); });
  const auto replay = [&] { CUDA_CHECK(cudaGraphLaunch(graph.get(), stream)); };
  return median_round(replay, stream) / static_cast<double>(calls.size());
}

double time_eagerly(const std::vector<Call>& calls, cudaStream_t stream) {
  return median_round([&] { make_all(calls, stream); }, stream) / static_cast<double>(calls.size());
}

}  // namespace warpbook::bench
