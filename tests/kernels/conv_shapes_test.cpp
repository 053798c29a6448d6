// Is each plan's result right? Tables of shapes, through every algorithm.
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/backend.hpp"
#include "common/io/layer_table.hpp"
#include "common/stream.hpp"
#include "kernels/gemm/tiles.hpp"
#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

// clang-format off
// Between them, these reach every kind of kernel.
const std::vector<ConvShape> core_shapes{
  // n    c   h   w    k  r  s  stride  padding  dilation  groups
    {1,  64,  6,  7,  72, 2, 2, {1, 1}, {1, 0}},             // aligned, so fit for TMA and cp.async
    {2,   3,  9,  8,  16, 3, 3, {2, 1}, {1, 1}},             // few channels
    {1,  10,  5,  6,   6, 2, 1, {1, 1}, {0, 1},  {2, 1}, 2}, // nothing aligned
};

const std::vector<ConvShape> small_shapes{
    {3,   8, 23, 22,   8, 1, 1},                             // a dozen tiles, which span images
    {1,  24,  5,  5, 328, 1, 1},                             // ragged in filters and in channels
    {2,  72,  9,  9,  40, 3, 3, {1, 1}, {1, 1}},             // more steps than there are stages
    {2, 128,  7,  9,  64, 1, 1, {2, 2}},
    {1,  64, 20, 28,  24, 2, 1, {9, 9}, {1, 0}},             // TMA's strides end at 8
    {1,   8,  2,  3,   8, 1, 2, {8, 1}, {130, 0}},           // and its padding at 128
    {1,  64,  9, 10,  16, 2, 2, {1, 2}, {2, 3},  {3, 4}},
    {1, 128,  5,  5,  48, 1, 2, {1, 1}, {0, 1},  {1, 1}, 2}, // groups of 64 channels
    {1,  16,  4,  4,  13, 1, 1},                             // the output's rows are not aligned
    {1,   1, 12, 13,   8, 5, 5, {1, 1}, {2, 2}},
    {1,   4, 15, 15,  64, 7, 7, {2, 2}, {3, 3}},
    {1,   8,  1,  1,   8, 1, 1, {2, 2}, {1, 1}},             // reads nothing but padding
};

const std::vector<ConvShape> larger_shapes{
    {2,  64, 28, 27,  72, 3, 3, {1, 1}, {1, 1}},
    {5, 128,  9,  7, 328, 3, 3, {1, 1}, {1, 1}},
    {2,  72, 17, 19, 264, 1, 1},
    {3,  24, 45, 45, 136, 3, 3, {2, 2}, {1, 1}},
    {1,   8, 60, 70,  16, 5, 3, {8, 7}, {2, 1}},
    {1,  64,  3,  3,   8, 3, 3, {7, 8}, {128, 129}},
    {1,  64,  4,  6,   8, 2, 2, {5, 3}, {127, 128}},
    {1,   8, 300, 5,   8, 2, 1, {1, 1}, {0, 0},  {260, 1}},  // past the offsets that TMA takes
    {2, 192, 14, 13, 216, 3, 3, {1, 1}, {1, 1},  {1, 1}, 3},
    {2,  32, 12, 12,  32, 3, 3, {1, 1}, {1, 1},  {1, 1}, 32},
    {2,   3, 61, 59,  64, 7, 7, {2, 2}, {3, 3}},
    {1,   2, 30, 33, 136, 3, 5, {1, 3}, {4, 0},  {2, 2}},
    {1, 2048, 3,  3,  64, 3, 3, {1, 1}, {1, 1}},             // one tile, and a long sum
    {32, 64, 56, 57,  72, 3, 3, {1, 1}, {1, 1}},             // several tiles for each SM of a GPU
    {32, 72, 55, 56, 328, 1, 1},
    {32,  3, 224, 224, 64, 7, 7, {2, 2}, {3, 3}},
};
// clang-format on

/// The work once it is padded to whole tiles, which is what the CPU back end has to do.
double padded_multiply_adds(const ConvShape& shape, Pass pass) {
  const auto product = [&](std::int64_t rows, std::int64_t columns, std::int64_t depth) {
    return static_cast<double>(round_up(rows, 128)) * shape.groups * round_up(columns, 64) *
           round_up(depth, 64);
  };
  if (pass != Pass::dgrad)
    return product(shape.out_pixels(), shape.filters_per_group(), shape.depth());
  return product(shape.input_size() / shape.channels, shape.channels_per_group(),
                 std::int64_t{shape.filters_per_group()} * shape.taps());
}

/// Each type's available main loops must all turn up among the plans that were run.
class Coverage {
 public:
  void add(const std::vector<ConvPlan>& plans) {
    for (const ConvPlan& plan : plans) seen_.emplace(plan.problem().type, plan.main_loop());
  }
  void check(DataType type, Pass pass = Pass::forward) const {
    for (const MainLoop loop : all_main_loops) {
      INFO(name_of(loop) << " in " << name_of(type));
      // wgrad's operands are transposed, which wgmma can do only in 16 bits.
      const bool is_ruled_out =
          pass == Pass::wgrad && loop == MainLoop::wgmma && element_bytes(type) != 2;
      CHECK(seen_.contains({type, loop}) == (!is_ruled_out && why_unavailable(loop, type).empty()));
    }
  }

 private:
  std::set<std::pair<DataType, MainLoop>> seen_;
};

/// Every type and layout: aligned, and then off by one element on a stream of its own, with a bias
/// if the pass takes one.
void check_cross_product(const std::vector<ConvShape>& shapes, Pass pass) {
  constexpr double cpu_limit_for_every_plan = 2e7;
  constexpr double cpu_limit = 2e9;
  const Owned<cudaStream_t> stream = make_stream();
  const bool with_bias = pass != Pass::wgrad;
  Coverage coverage;
  Seed seed = 0;
  for (const ConvShape& shape : shapes) {
    const double cpu_work = on_gpu ? 0 : padded_multiply_adds(shape, pass);
    if (cpu_work > cpu_limit) {
      WARN("not run, since it needs a GPU's speed: " << name_of(pass) << " of " << describe(shape));
      continue;
    }
    for (const ConvProblem& problem : all_forms(shape, pass)) {
      const std::vector<ConvPlan> plans =
          cpu_work <= cpu_limit_for_every_plan ? every_plan(problem) : leading_plans(problem);
      check_plans(plans, {.seed = ++seed});
      check_plans(plans, {.seed = ++seed, .with_bias = with_bias, .misalignment = 1}, stream.get());
      coverage.add(plans);
    }
  }
  for (const DataType type : all_data_types) coverage.check(type, pass);
}

/// These take minutes, so a pass can be run alone, as in `-c dgrad`.
void check_each_pass(const std::vector<ConvShape>& shapes) {
  for (const Pass pass : all_passes) {
    DYNAMIC_SECTION(name_of(pass)) {
      check_cross_product(shapes, pass);
    }
  }
}

}  // namespace

TEST_CASE("every plan is right in every type and layout", "[checked]") {
  Coverage coverage;
  for (const ConvShape& shape : core_shapes) {
    for (const ConvProblem& problem : all_forms(shape)) {
      const std::vector<ConvPlan> plans = every_plan(problem);
      check_plans(plans, {.with_bias = true});
      coverage.add(plans);
    }
  }
  for (const DataType type : all_data_types) coverage.check(type);
}

TEST_CASE("every plan is exact on small integers at the edges of its tiles") {
  Coverage coverage;
  for (const ConvShape& shape : small_shapes) {
    const std::vector<ConvPlan> plans = every_plan({shape, DataType::fp16, Layout::nhwc});
    check_plans(plans, {.small_integers = true});
    coverage.add(plans);
  }
  coverage.check(DataType::fp16);
}

TEST_CASE("every plan takes pointers that are off by one element", "[checked]") {
  for (const ConvShape& shape : core_shapes) {
    for (const DataType type : {DataType::tf32, DataType::bf16}) {
      check_plans(every_plan({shape, type, Layout::nhwc}), {.with_bias = true, .misalignment = 1});
    }
  }
}

TEST_CASE("each kernel runs once, for a sanitizer to watch", "[racecheck]") {
  std::set<std::string> seen;
  for (const DataType type : {DataType::fp16, DataType::tf32, DataType::fp32, DataType::bf16}) {
    for (const Layout layout : {Layout::nhwc, Layout::nchw}) {
      // The first sums over more steps than there are stages, so that each stage is used again.
      for (const ConvShape& shape : {ConvShape{1, 64, 5, 5, 8, 3, 3}, core_shapes[1]}) {
        for (const ConvPlan& plan : every_plan({shape, type, layout})) {
          const std::string kernel = std::string(plan.algorithm().name) + " " + plan.kernel_name();
          if (seen.insert(kernel).second) check_plans({plan}, {.with_bias = true});
        }
      }
    }
  }
}

TEST_CASE("the cross product on the edge cases", "[full]") {
  std::vector<ConvShape> shapes;
  for (const Layer& layer : read_layer_table(checkout_root() / "data/layers/edge_cases.csv")) {
    shapes.push_back(layer.shape);
  }
  check_each_pass(shapes);
}

TEST_CASE("the cross product at the edges of tiles", "[full]") {
  std::vector<ConvShape> shapes = core_shapes;
  shapes.insert(shapes.end(), small_shapes.begin(), small_shapes.end());
  shapes.insert(shapes.end(), larger_shapes.begin(), larger_shapes.end());
  check_each_pass(shapes);
}

TEST_CASE("the cross product on random problems", "[full]") {
  std::vector<ConvShape> shapes(on_gpu ? 48 : 12);
  for (std::size_t i = 0; i < shapes.size(); ++i) shapes[i] = random_layer(i);
  check_each_pass(shapes);
}

TEST_CASE("every plan is exact on small integers in every pass, type and layout", "[full]") {
  const Pass pass = GENERATE(Pass::forward, Pass::dgrad, Pass::wgrad);
  for (const ConvShape& shape : core_shapes) {
    for (const ConvProblem& problem : all_forms(shape, pass)) {
      check_plans(every_plan(problem), {.small_integers = true, .with_bias = pass != Pass::wgrad});
    }
  }
}

TEST_CASE("fp32 stays within its bound over a sum of 200,000 products", "[full]") {
  for (const Layout layout : all_layouts) {
    const ConvProblem problem{{1, 50'000, 5, 5, 16, 2, 2}, DataType::fp32, layout};
    check_plans(on_gpu ? every_plan(problem) : leading_plans(problem));
  }
}

TEST_CASE("the other types stay within theirs, at the tensor cores' limit and past it", "[full]") {
  for (const DataType type : {DataType::tf32, DataType::fp16, DataType::bf16}) {
    const ConvProblem deepest{{1, deepest_tensor_core_sum / 4, 5, 5, 16, 2, 2}, type, Layout::nhwc};
    check_plans(on_gpu ? every_plan(deepest) : leading_plans(deepest));

    ConvProblem deeper = deepest;
    deeper.shape.channels += 8;
    for (const ConvPlan& plan : ConvPlan::all(deeper, {.contain_non_finite = true})) {
      CHECK(plan.main_loop() == MainLoop::simt);
    }
    check_plans({ConvPlan(deeper, {.contain_non_finite = true})});
  }
}
