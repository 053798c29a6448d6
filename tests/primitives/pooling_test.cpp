#include "kernels/primitives/pooling.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "common/buffer.hpp"
#include "common/reference/pooling.hpp"
#include "tests/primitives/support.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;
using Catch::Matchers::ContainsSubstring;

namespace {

PoolProblem problem_of(const StoredCase& torch) {
  const Values& sizes = torch["sizes"];
  const auto pair = [&](int first) {
    return HeightWidth{static_cast<int>(sizes[first]), static_cast<int>(sizes[first + 1])};
  };
  return {torch.name.starts_with("max") ? Pooling::max : Pooling::average,
          torch.image_shape("input"),
          pair(0),
          pair(2),
          pair(4),
          pair(6),
          sizes[8] != 0,
          sizes[9] != 0};
}

PoolProblem square(const ImageShape& input, int window, int stride, int padding,
                   bool ceil_mode = false) {
  return {Pooling::max,       input,  {window, window}, {stride, stride},
          {padding, padding}, {1, 1}, ceil_mode};
}

/// Few values, so that there are many ties, with some infinities and NaNs among them.
Values awkward_values(std::int64_t count) {
  Values values(count);
  Dice dice(1);
  for (double& value : values) {
    const int kind = dice(0, 99);
    value = kind < 3 ? NAN : kind < 5 ? INFINITY : kind < 30 ? -INFINITY : dice(-3, 3);
  }
  return values;
}

void check_winners(const PoolProblem& problem, const std::vector<reference::PoolWindow>& windows,
                   const std::uint8_t* bytes) {
  const ImageShape output = problem.output();
  const TensorOrder order{output.batch, output.channels, output.height * output.width,
                          problem.layout};
  const int size = problem.taps() > 255 ? 4 : 1;
  Values recorded;
  Values expected;
  for (std::int64_t i = 0; i < output.size(); ++i) {
    int tap = 0;
    std::memcpy(&tap, bytes + order.offset_of(i) * size, size);
    recorded.push_back(tap);
    expected.push_back(windows[i].taps.empty() ? 0 : windows[i].taps.front().number);
  }
  check_close(recorded, expected);
}

void check_pooling(const PoolProblem& problem, const Values& x, int misalignment = 0) {
  const ImageShape output = problem.output();
  const DataType type = problem.type;
  const Layout layout = problem.layout;
  INFO(name_of(problem.pooling) << " " << name_of(type) << " " << name_of(layout) << " "
                                << describe(problem.input.as_stored(Layout::nchw)) << ", window "
                                << problem.window.h << "x" << problem.window.w << ", stride "
                                << problem.stride.h << ", padding " << problem.padding.h
                                << ", off by " << misalignment);
  const Values dy = random_values(output.size(), type, 2);
  const TrialTensor input = images_of(x, problem.input, type, layout, misalignment);
  const TrialTensor gradient = images_of(dy, output, type, layout, misalignment);
  TrialTensor y = blank_images(output, type, layout, 2 * misalignment);
  TrialTensor inferred = blank_images(output, type, layout);
  TrialTensor dx = blank_images(problem.input, type, layout, 3 * misalignment);
  const int skipped = problem.taps() > 255 ? 0 : misalignment;
  const DeviceBuffer<std::uint8_t> winners(skipped + pool_winners_bytes(problem));
  run_twice({&y, &inferred, &dx}, [&](cudaStream_t stream) {
    pool_forward(problem, input.data(), y.data(), winners.data() + skipped, stream);
    pool_forward(problem, input.data(), inferred.data(), nullptr, stream);
    pool_backward(problem, gradient.data(), winners.data() + skipped, dx.data(), stream);
  });

  const bool is_max = problem.pooling == Pooling::max;
  const auto windows = reference::pool_windows(problem, x);
  const Values expected = reference::pool_forward(windows, x);
  for (const TrialTensor* result : {&y, &inferred})
    check_close(*result, expected, is_max ? Tolerance{} : rounding_of(type));
  check_close(dx, reference::pool_backward(windows, dy, problem.input.size()), rounding_of(type));
  if (is_max) check_winners(problem, windows, winners.download().data() + skipped);
}

void check_both_kinds(PoolProblem problem, DataType type, Layout layout, int misalignment = 0) {
  problem.type = type;
  problem.layout = layout;
  check_pooling(problem, awkward_values(problem.input.size()), misalignment);
  if (problem.dilation != HeightWidth{1, 1}) return;
  problem.pooling = Pooling::average;
  Values x = random_values(problem.input.size(), type, 1);
  if (!x.empty()) x.front() = x.back() = INFINITY;  // which must reach only the windows over them
  check_pooling(problem, x, misalignment);
}

void check_random_problems(Seed first, Seed end) {
  for (Seed seed = first; seed < end; ++seed) {
    INFO("seed " << seed);
    Dice dice(seed);
    const int taps = dice(2, 3);
    PoolProblem problem = square({dice(1, 2), dice(0, 1) == 0 ? 8 : dice(1, 9)}, taps,
                                 dice(4 - taps, 2), 0, dice(0, 1) == 0);
    const bool is_unusual = dice(0, 2) == 0;
    for (const auto axis : {&HeightWidth::h, &HeightWidth::w}) {
      if (is_unusual) {
        problem.window.*axis = dice(1, 5);
        problem.stride.*axis = dice(1, 4);
        problem.dilation.*axis = dice(0, 3) == 0 ? dice(2, 3) : 1;
      }
      problem.padding.*axis = dice(0, problem.window.*axis / 2);
      const int least =
          problem.dilation.*axis * (problem.window.*axis - 1) + 1 - 2 * problem.padding.*axis;
      (axis == &HeightWidth::h ? problem.input.height : problem.input.width) =
          std::max(least, 1) + dice(0, dice(0, 3) == 0 ? 50 : 9);
    }
    problem.count_include_pad = dice(0, 1) == 0;
    const DataType type = stored_types[dice(0, 2)];
    const Layout layout = all_layouts[dice(0, 1)];
    check_both_kinds(problem, type, layout, dice(0, 3) == 0 ? dice(1, 7) : 0);
  }
}

/// Global pooling is pooling with one window as large as the image.
void check_global_backward(const ImageShape& shape, DataType type, Layout layout,
                           int misalignment) {
  INFO(describe(shape.as_stored(layout)) << " " << name_of(type) << " " << name_of(layout));
  PoolProblem problem{.input = shape,
                      .window = {static_cast<int>(shape.height), static_cast<int>(shape.width)}};
  const Values x = random_values(shape.size(), type, 1);
  const auto maxima = reference::pool_windows(problem, x);
  problem.pooling = Pooling::average;
  const auto averages = reference::pool_windows(problem, x);
  std::vector<std::int64_t> pixels(maxima.size());
  for (std::size_t i = 0; i < maxima.size(); ++i) pixels[i] = maxima[i].taps.front().number;

  const Values dy = random_values(shape.batch * shape.channels, type, 2);
  const DeviceBuffer<std::int64_t> winners(pixels);
  const TrialTensor gradient = tensor_of(dy, type);
  TrialTensor spread = blank_images(shape, type, layout, misalignment);
  TrialTensor placed = blank_images(shape, type, layout, misalignment);
  run_twice({&spread, &placed}, [&](cudaStream_t stream) {
    global_average_pool_backward(shape, type, layout, gradient.data(), spread.data(), stream);
    global_max_pool_backward(shape, type, layout, gradient.data(), winners.data(), placed.data(),
                             stream);
  });
  check_close(spread, reference::pool_backward(averages, dy, shape.size()), rounding_of(type));
  check_close(placed, reference::pool_backward(maxima, dy, shape.size()));
}

}  // namespace

TEST_CASE("pooling's reference agrees with PyTorch, and passes finite differences", "[pooling]") {
  for (const StoredCase& torch : stored_cases("pytorch_pooling.txt")) {
    INFO(torch.name);
    const PoolProblem problem = problem_of(torch);
    const std::int64_t inputs = problem.input.size();
    REQUIRE(problem.output() == torch.image_shape("output"));
    const auto windows = reference::pool_windows(problem, torch["x"]);
    check_close(reference::pool_forward(windows, torch["x"]), torch["y"], stored_digits);
    check_close(reference::pool_backward(windows, torch["dy"], inputs), torch["dx"], stored_digits);

    const Values x = random_values(inputs, DataType::fp32, 1);
    const auto forward = [&](const Values& moved) {
      return reference::pool_forward(reference::pool_windows(problem, moved), moved);
    };
    check_close(reference::pool_backward(reference::pool_windows(problem, x), torch["dy"], inputs),
                numerical_gradient(forward, x, torch["dy"]), {0, 1e-8});
  }
}

TEST_CASE("pooling on PyTorch's cases", "[pooling]") {
  for (const StoredCase& torch : stored_cases("pytorch_pooling.txt")) {
    PoolProblem problem = problem_of(torch);
    problem.input.channels = 8;
    problem.type = DataType::fp16;
    for (const Layout layout : all_layouts) {
      problem.layout = layout;
      check_pooling(problem, awkward_values(problem.input.size()));
    }
  }
}

TEST_CASE("pooling with each small window, type and layout", "[pooling]") {
  for (const DataType type : stored_types) {
    for (const Layout layout : all_layouts) {
      check_both_kinds(square({1, 8, 19, 7}, 2, 2, 0), type, layout);
      check_both_kinds(square({1, 8, 19, 8}, 3, 2, 1), type, layout);
      check_both_kinds(square({1, 8, 19, 5}, 3, 1, 1), type, layout);
    }
  }
}

TEST_CASE("pooling in NCHW without shared memory", "[pooling]") {
  for (const DataType type : stored_types) {
    for (const ImageShape& halved : {ImageShape{2, 9, 14, 24}, ImageShape{1, 3, 2, 8}}) {
      check_both_kinds(square(halved, 2, 2, 0), type, Layout::nchw);
      check_both_kinds(square(halved, 3, 2, 1), type, Layout::nchw);
    }
  }
  // Each shift of a row against the chunks, from the least height that the box filter takes.
  for (const int width : {1, 2, 3, 4, 5, 6, 7, 8, 9, 35}) {
    for (const DataType type : {DataType::fp32, width % 2 == 0 ? DataType::bf16 : DataType::fp16})
      check_both_kinds(square({1, 8, 3 + 7 / width, width}, 3, 1, 1), type, Layout::nchw);
  }
}

TEST_CASE("pooling with planes of every size", "[pooling]") {
  check_both_kinds(square({1, 3, 70, 61}, 3, 2, 1, /*ceil_mode=*/true), DataType::fp16,
                   Layout::nchw, 1);
  check_both_kinds(square({1, 2, 45, 47}, 3, 1, 1), DataType::fp32, Layout::nchw);
  check_both_kinds(square({1, 1, 9, 1501}, 2, 2, 1), DataType::bf16, Layout::nchw);
  check_both_kinds(square({3, 150, 7, 7}, 3, 1, 1), DataType::fp16, Layout::nchw);
  check_both_kinds(square({2, 3, 40, 41}, 3, 2, 1), DataType::fp16, Layout::nhwc);
  check_both_kinds(square({2, 128, 7, 3}, 3, 1, 1), DataType::fp32, Layout::nhwc);  // two slices
  check_both_kinds(square({0, 3, 4, 4}, 2, 2, 0), DataType::tf32, Layout::nhwc);
  check_both_kinds(square({1, 2, 18, 17}, 16, 2, 1), DataType::fp32, Layout::nhwc);  // 256 taps
  PoolProblem missed = square({1, 2, 1, 1}, 2, 1, 1);  // both taps are padding
  missed.dilation = {2, 2};
  check_both_kinds(missed, DataType::fp32, Layout::nchw);
}

TEST_CASE("pooling with rows too long for shared memory", "[pooling][full]") {
  check_both_kinds(square({1, 1, 4, 20001}, 3, 2, 1), DataType::fp32, Layout::nchw);
}

TEST_CASE("pooling on random problems", "[pooling]") {
  check_random_problems(0, 30);
}

TEST_CASE("pooling on many random problems", "[pooling][full]") {
  check_random_problems(30, 800);
}

TEST_CASE("global pooling's backward passes", "[pooling]") {
  const ImageShape shapes[] = {{3, 120, 7, 7}, {2, 3, 60, 61}, {5, 9, 1, 1}, {0, 4, 2, 2}};
  for (const Layout layout : all_layouts) {
    for (std::size_t i = 0; i < std::size(shapes); ++i)
      check_global_backward(shapes[i], stored_types[(i + 1) % 3], layout, 0);
    check_global_backward(shapes[1], DataType::fp32, layout, 1);
  }
}

TEST_CASE("pooling refuses senseless problems", "[pooling]") {
  const ImageShape input{1, 1, 4, 4};
  CHECK_THROWS_WITH(validate(square(input, 5, 1, 0)), ContainsSubstring("larger than the padded"));
  CHECK_THROWS_WITH(validate(square(input, 3, 1, 2)), ContainsSubstring("more than half"));
  CHECK_THROWS_WITH(validate(square(input, 2, 0, 0)), ContainsSubstring("stride"));
  CHECK_THROWS_WITH(validate(square({1, 1, 0, 4}, 2, 2, 1)), ContainsSubstring("height is 0"));
  CHECK_THROWS_WITH(validate({.pooling = Pooling::average, .input = input, .dilation = {2, 1}}),
                    ContainsSubstring("no dilation"));
  CHECK_THROWS_WITH(pool_backward({.input = input}, nullptr, nullptr, nullptr),
                    ContainsSubstring("winners"));
}

TEST_CASE("each pooling kernel once", "[pooling][racecheck][checked]") {
  check_both_kinds(square({1, 2, 4, 16}, 3, 2, 1), DataType::fp16, Layout::nchw);
  check_both_kinds(square({1, 8, 5, 7}, 3, 1, 1), DataType::fp16, Layout::nchw);
  for (const Layout layout : all_layouts) {
    check_both_kinds(square({1, 8, 5, 4}, 3, 2, 1), DataType::fp16, layout);
    check_both_kinds(square({1, 3, 5, 5}, 3, 1, 1), DataType::fp32, layout, 1);
    check_both_kinds(square({1, 2, 5, 5}, 4, 1, 1), DataType::bf16, layout);
    check_global_backward({2, 3, 3, 3}, DataType::fp16, layout, 0);
    check_global_backward({2, 4, 3, 3}, DataType::fp16, layout, 0);
  }
}
