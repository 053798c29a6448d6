// The data gradient, and the transposed convolution that it also is.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "common/reference/conv_gradients.hpp"
#include "common/stream.hpp"
#include "kernels/conv/transposed.hpp"
#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

using namespace warpbook;
using namespace warpbook::test;
using Catch::Matchers::ContainsSubstring;

namespace {

// clang-format off
const std::vector<ConvShape> ragged_shapes{
  // n   c   h   w   k  r  s  stride  padding  dilation  groups
    {2,  5,  5,  6,  3, 3, 3, {1, 1}, {1, 0}},
    {1,  3,  3,  2,  4, 2, 1, {1, 1}, {3, 2}},              // padding beyond the filter
    {2,  3,  7,  6,  8, 3, 3, {2, 2}, {1, 1}},              // four parts
    {5,  8,  5,  4,  8, 1, 1, {2, 2}},                      // pixels that no tap reaches
    {1,  4,  9, 12,  6, 2, 5, {2, 3}, {0, 2},  {2, 2}, 2},  // dilation that the stride shares or not
    {1,  2,  9,  8,  5, 4, 4, {4, 4}},                      // patches, and a row left over
    {2,  2,  1,  1,  3, 1, 2, {2, 9}, {1, 3}},              // only the padding is read
};

/// For the kernels that take one launch.
const std::vector<ConvShape> whole_chunk_shapes{
    {2,  8,  5,  6,   8, 3, 3, {2, 2}, {1, 1}},
    {1, 72,  3,  4,  72, 1, 2, {1, 1}, {2, 0}},
    {3, 16,  5,  5,   8, 1, 1, {2, 3}},
    {1, 16,  7,  6, 128, 2, 2, {2, 1}, {1, 2},  {2, 3}, 2},
};
// clang-format on

constexpr RandomOperands exact_with_bias{.small_integers = true, .with_bias = true};

RandomOperands fused(Activation activation) {
  return {.with_bias = true, .with_residual = true, .activation = activation};
}

ConvProblem dgrad_of(const ConvShape& shape, DataType type = DataType::fp16,
                     Layout layout = Layout::nhwc) {
  return {shape, type, layout, Pass::dgrad};
}

/// Successive indices go through every type and layout.
ConvProblem dgrad_in_form(const ConvShape& shape, std::size_t index) {
  return dgrad_of(shape, all_data_types[index / 2 % all_data_types.size()], all_layouts[index % 2]);
}

/// Implicit GEMM's best plan for each first word of a name, which says how it gets the gradient.
std::vector<ConvPlan> one_of_each_kind(const ConvProblem& problem) {
  std::vector<ConvPlan> plans;
  for (const ConvPlan& plan : ConvPlan::all(problem, {"implicit_gemm"})) {
    const std::string kind = plan.kernel_name().substr(0, plan.kernel_name().find(' '));
    const auto is_alike = [&](const ConvPlan& kept) {
      return kept.kernel_name().starts_with(kind);
    };
    if (std::none_of(plans.begin(), plans.end(), is_alike)) plans.push_back(plan);
  }
  return plans;
}

std::vector<ConvPlan> in_one_launch(const ConvProblem& problem) {
  return ConvPlan::all(problem, {"implicit_gemm", 0, MainLoop::wgmma});
}

ConvShape random_shape(RandomRange& pick, int channel_multiple) {
  ConvShape shape{.batch = pick(1, 3),
                  .filter_height = pick(1, 5),
                  .filter_width = pick(1, 4),
                  .stride = {pick(1, 4), pick(1, 3)},
                  .padding = {pick(0, 4), pick(0, 2)},
                  .dilation = {pick(1, 3), pick(1, 4)},
                  .groups = channel_multiple == 1 ? pick(1, 3) : 1};
  shape.channels = shape.groups * channel_multiple * pick(1, 3);
  shape.filters = shape.groups * channel_multiple * pick(1, 3);
  const auto extent = [&](int taps, int dilation, int padding) {
    return std::max(1, (taps - 1) * dilation + 1 - 2 * padding) + pick(0, 6);
  };
  shape.height = extent(shape.filter_height, shape.dilation.h, shape.padding.h);
  shape.width = extent(shape.filter_width, shape.dilation.w, shape.padding.w);
  return shape;
}

std::vector<float> read_numbers(std::istream& file) {
  std::string line;
  std::getline(file, line);
  std::istringstream numbers(line);
  return {std::istream_iterator<float>(numbers), {}};
}

}  // namespace

TEST_CASE("dgrad is exact on ragged shapes", "[dgrad]") {
  for (std::size_t i = 0; i < ragged_shapes.size(); ++i)
    check_plans(one_of_each_kind(dgrad_in_form(ragged_shapes[i], i)), exact_with_bias);
}

TEST_CASE("every algorithm has dgrad on each of its loops", "[dgrad][dispatch]") {
  check_plans(leading_plans(dgrad_of(ragged_shapes[0], DataType::fp32, Layout::nchw)));
  check_plans(leading_plans(dgrad_of({1, 8, 4, 5, 8, 3, 1, {2, 2}, {1, 0}})), exact_with_bias);
}

TEST_CASE("dgrad in NCHW packs dy for the tensor cores", "[dgrad][checked]") {
  if (!can_run_or_warn(MainLoop::mma)) return;
  const ConvShape shape{17, 4, 4, 3, 16, 3, 2, {2, 1}, {1, 1}, {1, 1}, 2};
  for (const DataType type : {DataType::fp16, DataType::fp32})
    check_plans({plans_named("packed", dgrad_of(shape, type, Layout::nchw)).front()},
                fused(Activation::relu));
}

TEST_CASE("dgrad is exact on random shapes", "[dgrad]") {
  RandomRange pick(13);
  for (int i = 0; i < (on_gpu ? 300 : 90); ++i) {
    const ConvProblem problem =
        i % 3 == 0 ? dgrad_of(random_shape(pick, 8)) : dgrad_in_form(random_shape(pick, 1), i);
    check_plans(one_of_each_kind(problem), exact_with_bias);
  }
}

TEST_CASE("each of dgrad's own kernels, once", "[dgrad][racecheck][checked]") {
  const ConvProblem problem = dgrad_of({1, 8, 4, 3, 8, 3, 1, {2, 2}, {1, 0}});
  check_plans(one_of_each_kind(problem), fused(Activation::relu));
  if (can_run_or_warn(MainLoop::wgmma)) check_plans({in_one_launch(problem).front()});
}

TEST_CASE("dgrad in one launch is exact with every tile", "[dgrad]") {
  if (!can_run_or_warn(MainLoop::wgmma)) return;
  check_plans(in_one_launch(dgrad_of({1, 136, 3, 4, 8, 3, 1, {2, 2}, {1, 0}})), exact_with_bias);
  check_plans(in_one_launch(dgrad_of({1, 136, 3, 4, 8, 1, 1}, DataType::bf16)), exact_with_bias);
  for (const ConvShape& shape : whole_chunk_shapes)
    check_plans({in_one_launch(dgrad_of(shape)).front()}, {.small_integers = true});
}

TEST_CASE("dgrad in one launch gives every phase of every tile to some block", "[dgrad]") {
  if (!can_run_or_warn(MainLoop::wgmma)) return;
  // Tiles of 64 cells: one for each block, and then enough to deal out for more than a wave.
  const int blocks = current_device_properties().multiProcessorCount;
  const ConvProblem problem =
      dgrad_of({blocks + blocks / 2 + 1, 8, 16, 8, 8, 3, 1, {2, 1}, {1, 0}});
  std::vector<ConvPlan> plans = in_one_launch(problem);
  std::erase_if(plans, [](const ConvPlan& plan) {
    return !on_gpu && !plan.kernel_name().starts_with("wgmma 64x128");
  });
  check_plans(plans, {.small_integers = true});
}

TEST_CASE("dgrad has the whole epilogue, also where no tap reaches", "[dgrad]") {
  for (std::size_t i = 0; i < all_activations.size(); ++i) {
    const RandomOperands operands = fused(all_activations[i]);
    check_plans(one_of_each_kind(dgrad_in_form(ragged_shapes[i], i + 1)), operands);
    check_plans(one_of_each_kind(dgrad_of(whole_chunk_shapes[i % 3])), operands);
  }
  check_plans(one_of_each_kind(dgrad_of(whole_chunk_shapes[2])),
              {.with_bias = true, .activation = Activation::relu});
}

TEST_CASE("dgrad rounds once, after the bias and the residual", "[dgrad]") {
  // Sums this deep are too large for bf16 to hold exactly.
  check_plans(one_of_each_kind(dgrad_of({1, 8, 8, 2, 2048, 3, 1, {2, 1}}, DataType::bf16)),
              {.small_integers = true, .with_bias = true, .with_residual = true});
}

TEST_CASE("dgrad takes any element-aligned pointers", "[dgrad][checked]") {
  RandomOperands operands = fused(Activation::none);
  operands.misalignment = 1;
  check_plans(one_of_each_kind(dgrad_of({1, 8, 4, 3, 8, 1, 1, {2, 1}})), operands);
}

TEST_CASE("dgrad gives the same bits again, from a graph and a used workspace", "[dgrad]") {
  const Owned<cudaStream_t> stream = make_stream();
  const ConvProblem problem = dgrad_of({on_gpu ? 300 : 1, 8, 9, 8, 16, 3, 3, {2, 2}, {1, 1}});
  ConvTrial trial(problem, fused(Activation::none));
  for (const ConvPlan& plan : on_gpu ? every_plan(problem) : one_of_each_kind(problem)) {
    INFO(label(plan));
    const Workspace workspace(plan.workspace_bytes());
    const auto run = [&] { plan.run(trial.tensors(), workspace.data(), stream.get()); };
    run();
    const std::vector<float> first = trial.download_output();
    trial.clear_output();
    CUDA_CHECK(cudaGraphLaunch(capture_graph(stream.get(), run).get(), stream.get()));
    CHECK(have_same_bits(trial.download_output(), first));
    check_passed(trial.verify(plan.error_bound()), plan);
  }
}

TEST_CASE("an Inf in dy reaches the pixels that read it, and no others", "[dgrad]") {
  const ConvShape shape = GENERATE(ConvShape{1, 8, 8, 7, 24, 3, 3, {2, 2}, {1, 1}},
                                   ConvShape{1, 3, 9, 8, 8, 5, 1, {2, 2}, {2, 0}});
  const ConvProblem problem = dgrad_of(shape);
  std::vector<float> dy(shape.output_size(), 1);
  dy.front() = NAN;  // what a kernel might read in place of padding
  dy[shape.out_width() + 2] = INFINITY;
  const std::vector<float> weights(shape.weight_size(), 2);
  const std::vector<Expected> reference = reference::dgrad(shape, dy, weights);

  ConvTrial trial(problem, dy, weights, {});
  for (const ConvPlan& plan : one_of_each_kind(problem)) {
    INFO(label(plan));
    run_plan(plan, trial);
    CHECK(std::ranges::equal(trial.download_output(), reference, [](float got, Expected wanted) {
      return std::isnan(wanted.value) ? std::isnan(got) : got == wanted.value;
    }));
  }
}

TEST_CASE("dgrad keeps to a limit on its workspace, even of nothing", "[dgrad]") {
  const ConvProblem problem = dgrad_of({1, 4, 20, 20, 16, 3, 3, {2, 2}}, DataType::fp32);
  const std::size_t less = ConvPlan(problem, {"im2col"}).workspace_bytes() - 4096;
  const ConvPlan in_chunks(problem, {"im2col", less});
  const ConvPlan without(problem, {"implicit_gemm", 0});
  CHECK(in_chunks.workspace_bytes() <= less);
  CHECK(without.workspace_bytes() == 0);
  check_plans({in_chunks, without});
}

TEST_CASE("the dgrad of an empty batch touches no memory", "[dgrad]") {
  for (const ConvPlan& plan : every_plan(dgrad_of({0, 8, 8, 8, 8, 3, 3, {2, 2}})))
    CHECK_NOTHROW(plan.run({}, nullptr));
}

TEST_CASE("an algorithm says which convolution of a gradient it cannot do", "[dgrad]") {
  CHECK_THROWS_WITH(ConvPlan(dgrad_of(ragged_shapes[2]), {"winograd2"}),
                    ContainsSubstring("3x8x2x2") && ContainsSubstring("3x3 filter"));
}

TEST_CASE("a transposed convolution equals PyTorch's conv_transpose2d", "[dgrad]") {
  std::istringstream file(
      read_file(checkout_root() / "tests/kernels/data/pytorch_conv_transpose2d.txt"));
  std::string heading;
  std::getline(file, heading);

  int cases = 0;
  for (std::string name; file >> name; ++cases) {
    TransposedConvShape shape;
    HeightWidth out{};
    file >> shape.batch >> shape.in_channels >> shape.height >> shape.width >> shape.out_channels >>
        shape.filter_height >> shape.filter_width;
    for (HeightWidth* pair :
         {&shape.stride, &shape.padding, &shape.output_padding, &shape.dilation})
      file >> pair->h >> pair->w;
    file >> shape.groups >> out.h >> out.w;
    file.ignore();
    const std::vector<float> input = read_numbers(file);
    const std::vector<float> weights = read_numbers(file);
    const std::vector<float> bias = read_numbers(file);
    const std::vector<float> output = read_numbers(file);

    const ConvProblem problem = transposed_conv(shape, DataType::fp16, all_layouts[cases % 2]);
    INFO(name);
    REQUIRE(problem.result() == ImageShape{shape.batch, shape.out_channels, out.h, out.w});
    ConvTrial trial(problem, input, weights, bias);
    for (const ConvPlan& plan : one_of_each_kind(problem)) {
      INFO(label(plan));
      run_plan(plan, trial);
      CHECK(trial.download_output() == output);
    }
  }
  CHECK(cases == 7);
}

TEST_CASE("a transposed convolution that makes no sense is refused with its reason", "[dgrad]") {
  const auto [shape, reason] = GENERATE(table<TransposedConvShape, std::string>({
      {{.stride = {2, 2}, .output_padding = {1, 2}}, "output padding in width is 2"},
      {{.output_padding = {1, 0}, .dilation = {2, 1}}, "only less than the dilation"},
      {{.output_padding = {-1, 0}}, "output padding in height is -1"},
      {{.padding = {1, 0}}, "output's height is -1"},
      {{.width = 1 << 20, .stride = {1, 1 << 20}}, "output's width"},
      {{.in_channels = 4, .out_channels = 3, .groups = 2}, "3 output channels"},
  }));
  CHECK_THROWS_AS(transposed_conv(shape), BadInput);
  CHECK_THROWS_WITH(transposed_conv(shape), ContainsSubstring(reason));
}

TEST_CASE("every plan of dgrad, in every type and layout", "[dgrad][full]") {
  std::vector<ConvShape> shapes = ragged_shapes;
  shapes.insert(shapes.end(), whole_chunk_shapes.begin(), whole_chunk_shapes.end());
  if (on_gpu) {
    shapes.push_back({9, 264, 29, 30, 136, 3, 3, {2, 2}, {1, 1}});
    shapes.push_back({9, 72, 29, 30, 64, 3, 3, {1, 1}, {1, 1}});
  }
  for (const ConvShape& shape : shapes) {
    for (const ConvProblem& problem : all_forms(shape, Pass::dgrad)) {
      const std::vector<ConvPlan> plans = on_gpu ? every_plan(problem) : leading_plans(problem);
      check_plans(plans, exact_with_bias);
      check_plans(plans, fused(Activation::silu));
    }
  }
}
