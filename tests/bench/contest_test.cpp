// The contest, against peers that misbehave, and the arithmetic of the report.
#include "cli/bench/contest.hpp"

#include <chrono>
#include <cmath>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/catch.hpp"

namespace warpbook::test {
namespace {

using namespace bench;
using Catch::Matchers::ContainsSubstring;

const Layer small{"small", {1, 8, 6, 5, 8, 3, 3}};
const Rules rules{.layouts = {Layout::nhwc, Layout::nchw}, .entries = {ConvOptions{}}};

/// Two candidates that take no time, and would win if nobody checked them.
std::vector<Candidate> cheats(const ConvProblem& problem) {
  return {{{"idle", "", problem.layout}, 1, [](const ConvTensors&, void*, cudaStream_t) {}},
          {{"broken", "", problem.layout}, 1, [](const ConvTensors&, void*, cudaStream_t) {
             throw std::runtime_error("not supported after all");
           }}};
}

Candidate honest(const ConvProblem& problem) {
  const ConvPlan plan(problem, {.algorithm = "direct"});
  return {{"honest", "", problem.layout, plan.workspace_bytes()},
          plan.error_bound(),
          [plan](const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
            plan.run(tensors, workspace, stream);
          }};
}

/// The same, but a fifth of a second slower.
Candidate delayed(Candidate candidate) {
  candidate.launch = [quick = candidate.launch](const ConvTensors& tensors, void* workspace,
                                                cudaStream_t stream) {
    quick(tensors, workspace, stream);
    const auto dawdle = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
    CUDA_CHECK(cudaLaunchHostFunc(stream, dawdle, nullptr));
  };
  return candidate;
}

TEST_CASE("a peer's candidate that throws or writes nothing neither wins nor stops the contest") {
  Arena arena;
  const Peer mixed{"1", [](const ConvProblem& problem) {
                     std::vector<Candidate> all = cheats(problem);
                     all.insert(all.begin(), honest(problem));
                     return all;
                   }};
  const LayerReport report = hold_contest(small, rules, mixed, arena);
  CHECK(report.peer.algorithm == "honest");
  CHECK(report.peer.error <= standard_bounds.fp32);
  CHECK(report.peer_candidates == 6);
  CHECK(report.failures.empty());

  const LayerReport alone = hold_contest(small, rules, Peer{"1", cheats}, arena);
  CHECK(std::isnan(alone.peer.microseconds));
  CHECK(alone.fastest().best.error <= standard_bounds.fp32);
}

TEST_CASE("a gradient's contest asks both sides for that pass") {
  Rules gradient = rules;
  gradient.pass = GENERATE(Pass::dgrad, Pass::wgrad);
  const Peer peer{"1", [&](const ConvProblem& problem) {
                    CHECK(problem.pass == gradient.pass);
                    return std::vector{honest(problem)};
                  }};
  Arena arena;
  const LayerReport report = hold_contest(small, gradient, peer, arena);
  CHECK(report.fastest().best.is_verified());
  CHECK(report.peer.is_verified());
  CHECK(!report.left_out.failed());
}

TEST_CASE("a faster candidate that misses the bound is left out, and the report says why") {
  const Peer peer{"1", [](const ConvProblem& problem) {
                    Candidate rough = honest(problem);
                    rough.result.algorithm = "rough";
                    rough.error_bound = 1e-12;
                    rough.rounds_partial_sums = true;
                    std::vector<Candidate> all(5, rough);  // more than go on to the final
                    all.push_back(delayed(honest(problem)));
                    return all;
                  }};
  Arena arena;
  const Rules one_layout{.layouts = {Layout::nchw}, .entries = {{"direct"}}, .pass = Pass::wgrad};
  const Report report{.layers = {hold_contest(small, one_layout, peer, arena)}};
  const LayerReport& layer = report.layers[0];
  CHECK(layer.peer.algorithm == "honest");
  CHECK(layer.left_out.algorithm == "rough");
  CHECK(report.totals().peer_at_any_error == layer.left_out.microseconds);
  CHECK(report.totals().peer > layer.left_out.microseconds);
  CHECK_THAT(as_text(report), ContainsSubstring("rough, nchw  it rounds partial sums: its error") &&
                                  ContainsSubstring("Had these counted"));
  CHECK_THAT(as_json(report), ContainsSubstring("\"peer_left_out\": {"));
}

TEST_CASE("another program's time is the peer's if it is faster, and met the bound") {
  LayerReport layer{.peer = {.algorithm = "cuDNN", .microseconds = 10}};
  const auto admit = [&](double time, const char* fault) {
    layer.admit({.algorithm = "other", .microseconds = time, .fault = fault});
  };
  admit(11, "");
  admit(12, "rough");
  CHECK(layer.peer.algorithm == "cuDNN");
  CHECK(!layer.left_out.failed());
  admit(7, "rough");
  admit(8, "rough");
  admit(9, "");
  CHECK(layer.peer.microseconds == 9);
  CHECK(layer.left_out.microseconds == 7);
  admit(6, "");
  CHECK(!layer.left_out.failed());
}

TEST_CASE("a finalist gains nothing from the output of the one before it") {
  const ConvProblem problem{small.shape};
  Arena arena;
  arena.load(problem.shape, problem.type, {problem.layout});
  Candidate first = honest(problem);
  Candidate second = cheats(problem)[0];
  arena.race({&first, &second});
  CHECK(first.result.fault.empty());
  CHECK_THAT(second.result.fault, ContainsSubstring("FAIL"));
}

TEST_CASE("each algorithm meets the peer's of its kind, even one that ours cannot match") {
  const Peer peer{"1", [](const ConvProblem& problem) {
                    std::vector<Candidate> all = cheats(problem);
                    all[0].kind = "implicit_gemm";
                    all.push_back(honest(problem));
                    all.back().kind = "direct";
                    return all;
                  }};
  const Rules both{.layouts = {Layout::nchw},
                   .entries = {{"direct"}, {"implicit_gemm"}, {"direct", 0, MainLoop::wgmma}},
                   .automatic = ConvOptions{}};
  Arena arena;
  const LayerReport report = hold_contest(small, both, peer, arena);
  REQUIRE(report.ours.size() == 2);
  CHECK(report.ours[0].same_kind.algorithm == "honest");
  CHECK(report.ours[0].same_kind.error == report.ours[0].best.error);
  CHECK(report.ours[1].same_kind.failed());
  REQUIRE(report.refusals.size() == 1);
  CHECK_THAT(report.refusals[0].reason, !ContainsSubstring("cannot do this"));
  CHECK(report.refusals[0].same_kind.is_verified());
  CHECK(report.automatic.kernel == ConvPlan({small.shape}).kernel_name());
  CHECK(report.automatic.is_verified());
}

TEST_CASE("a very slow candidate that is far behind is called once, and verified") {
  const ConvProblem problem{small.shape};
  Arena arena;
  arena.load(problem.shape, problem.type, {problem.layout});
  Candidate quick = honest(problem);
  Candidate slow = honest(problem);
  int calls = 0;
  slow.launch = [&](const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
    ++calls;
    delayed(quick).launch(tensors, workspace, stream);
  };
  Search search(arena);
  search.consider(quick);
  search.consider(slow);
  arena.race({&quick, &slow});
  CHECK(calls == 1);
  CHECK(slow.result.is_verified());
  CHECK(slow.result.microseconds > 190e3);
}

TEST_CASE("the fp32 peak is a third of tf32's where that is more") {
  CHECK(peak_rate(90, DataType::fp32).flops_per_cycle == Catch::Approx(2048.0 / 3));
  CHECK(peak_rate(90, DataType::tf32).flops_per_cycle == 2048);
  CHECK(peak_rate(86, DataType::fp32).flops_per_cycle == 256);
  CHECK(peak_rate(70, DataType::fp32).flops_per_cycle == 0);
}

TEST_CASE("an algorithm is compared with its kind over the layers that both did") {
  const auto layer = [](double error, const Result& kin) {
    const Result ours{.algorithm = "fft", .microseconds = 10, .error = error};
    return LayerReport{.layer = {"a", {}, 5}, .ours = {{ours, ours, kin}}};
  };
  const auto kin = [](double time) {
    return Result{"cuDNN", "fft", Layout::nchw, 3 << 19, time, 2e-7};
  };
  Result wrong = kin(1);
  wrong.fault = "wrong";
  const Report report{
      .algorithms = {"fft"},
      .layers = {layer(1e-7, kin(20)), layer(3e-7, kin(80)), layer(1, wrong), layer(1, {})}};
  const Comparison comparison = report.comparisons().at(0);
  CHECK(comparison.ratio == Catch::Approx(4));
  CHECK(comparison.layers == 4);
  CHECK(comparison.compared == 2);
  CHECK(comparison.larger_errors == 1);
  CHECK_THAT(as_text(report), ContainsSubstring("4.000x  2 of 4") &&
                                  ContainsSubstring("80.0    1.5 MiB  2.0e-07  8.00x"));
}

TEST_CASE("tensors are cycled in 2 to 32 sets of 150 MB together") {
  CHECK(sets_to_cycle(1e3) == 32);
  CHECK(sets_to_cycle(40e6) == 4);
  CHECK(sets_to_cycle(1e9) == 2);
}

TEST_CASE("the floor is the larger of the bytes touched and the arithmetic") {
  const ConvShape strided{1, 10, 8, 8, 20, 1, 1, {2, 2}};  // reads 16 of its 64 pixels
  CHECK(Roofline{1e6, 1e12}.floor_microseconds(strided, DataType::fp16) ==
        Catch::Approx(2 * (16 * 10 + 10 * 20 + 16 * 20)));
  CHECK(Roofline{1e6, 1e12}.floor_microseconds(strided, DataType::fp16, Pass::wgrad) ==
        Catch::Approx(2 * (16 * 10 + 10 * 20 + 16 * 20)));
  CHECK(Roofline{1e6, 1e12}.floor_microseconds(strided, DataType::fp16, Pass::dgrad) ==
        Catch::Approx(2 * (64 * 10 + 10 * 20 + 16 * 20)));
  CHECK(Roofline{1e12, 1e6}.floor_microseconds(strided, DataType::fp16) ==
        Catch::Approx(2 * 16 * 10 * 20));
}

TEST_CASE("the ratio weighs layers by their counts, and a missing or wrong time leaves none") {
  const auto layer = [](const char* name, int count, double ours, double peer) {
    const Result result{.algorithm = "ours", .microseconds = ours, .error = 0};
    return LayerReport{.layer = {name, {}, count},
                       .ours = {{result, result}},
                       .peer = {.algorithm = "theirs", .microseconds = peer}};
  };
  Report report{.layers = {layer("often", 3, 10, 20), layer("once", 1, 50, 40)}};
  CHECK_THAT(as_text(report), ContainsSubstring("ratio: 1.250x") && ContainsSubstring("1 of 2") &&
                                  ContainsSubstring("0.80x  loses") &&
                                  !ContainsSubstring("2.00x  loses"));
  CHECK(report.geometric_mean_ratio() == Catch::Approx(std::sqrt(2 * 0.8)));
  CHECK_THAT(as_json(report), ContainsSubstring("\"total_us\": 80.0") &&
                                  ContainsSubstring("\"peer_total_us\": 100.0"));

  report.layers[1].peer = {};
  CHECK_THAT(as_text(report), ContainsSubstring("no ratio"));
  CHECK_THAT(as_json(report), ContainsSubstring("\"peer_total_us\": null"));

  report.layers[1].ours[0].best.fault = "wrong";
  CHECK_THAT(as_text(report), ContainsSubstring("FAIL") && ContainsSubstring("no total"));
  CHECK_THAT(as_json(report), ContainsSubstring("\"total_us\": null"));
}

}  // namespace
}  // namespace warpbook::test
