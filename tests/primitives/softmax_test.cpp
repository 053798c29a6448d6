#include "kernels/primitives/softmax.hpp"

#include <cfloat>
#include <cmath>

#include "common/reference/softmax.hpp"
#include "tests/primitives/lines.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

void check_softmax(const SoftmaxProblem& problem, const Values& x, int misalignment = 0) {
  const DataType type = problem.type;
  INFO(describe_case(problem.extents, type, misalignment) << (problem.is_log ? ", log" : ""));
  const auto groups = reference::groups_along(problem.extents, problem.axis);
  const Values dy = random_values(std::ssize(x), type, 2);
  const TrialTensor input = tensor_of(x, type, misalignment);
  const TrialTensor grad_output = tensor_of(dy, type);
  TrialTensor output = blank_tensor(input.size(), type);
  TrialTensor grad_input = blank_tensor(input.size(), type, misalignment);
  const DeviceBuffer<std::byte> workspace(softmax_workspace_bytes(problem));
  run_twice({&output, &grad_input}, [&](cudaStream_t stream) {
    softmax_forward(problem, input.data(), output.data(), workspace.data(), stream);
    softmax_backward(problem, output.data(), grad_output.data(), grad_input.data(),
                     workspace.data(), stream);
  });

  // Even a tiny probability must be right, as far as the type can hold it.
  const double relative = rounding_of(type).relative + 3e-6;
  const double tiniest = type == DataType::fp16 ? 0x1p-24 : FLT_MIN;
  check_close(output, reference::softmax(x, groups, problem.is_log),
              {relative, problem.is_log ? 1e-6 : tiniest});
  const double length = around_axis(problem.extents, problem.axis).length;
  check_close(grad_input,
              reference::softmax_gradient(values_of(output), dy, groups, problem.is_log),
              {relative, problem.is_log ? 1e-5 : tiniest + 2e-6 / std::sqrt(length)});
}

void check_lines(const Extents& extents, DataType type, bool is_log, int misalignment = 0) {
  check_softmax({extents, 1, type, is_log}, random_values(element_count(extents), type, 1, 1.5),
                misalignment);
}

}  // namespace

TEST_CASE("softmax and its reference agree with PyTorch, on infinities and NaN too") {
  for (const StoredCase& stored : stored_cases("softmax.txt")) {
    INFO(stored.name);
    const SoftmaxProblem problem{stored.extents("shape"), static_cast<int>(stored.number("axis")),
                                 DataType::fp32, stored.number("is_log") != 0};
    const auto groups = reference::groups_along(problem.extents, problem.axis);
    const Values y = reference::softmax(stored["x"], groups, problem.is_log);
    check_close(y, stored["y"], stored_digits);
    check_close(reference::softmax_gradient(y, stored["dy"], groups, problem.is_log), stored["dx"],
                stored_digits);
    check_softmax(problem, stored["x"]);
  }
}

TEST_CASE("the reference of softmax's gradient matches finite differences") {
  const auto groups = reference::groups_along({2, 5, 3}, 1);
  const Values x = random_values(30, DataType::fp32, 1);
  const Values dy = random_values(30, DataType::fp32, 2);
  for (const bool is_log : {false, true}) {
    const auto forward = [&](const Values& at) { return reference::softmax(at, groups, is_log); };
    check_close(reference::softmax_gradient(forward(x), dy, groups, is_log),
                numerical_gradient(forward, x, dy), {0, 1e-7});
  }
}

TEST_CASE("softmax along rows and columns") {
  int turn = 0;
  for (const Extents& extents : small_lines) {
    for (const DataType type : stored_types) check_lines(extents, type, turn++ % 2 == 0);
    check_lines(extents, DataType::fp16, false, 3);
  }
  for (const Extents& extents : long_lines) check_lines(extents, DataType::fp32, turn++ % 2 == 0);
  check_lines({0, 3, 2}, DataType::fp32, false);
  check_lines({2, 0, 1}, DataType::fp32, true);
}

TEST_CASE("softmax survives a mask over whole blocks, and the ends of the range") {
  constexpr int length = 14000;
  Values x(2 * length, -INFINITY);
  x[length - 1] = x[length - 3] = -FLT_MAX;
  x[length] = FLT_MAX;
  x[length + 1] = -FLT_MAX;
  check_softmax({{2, length}}, x);
}

TEST_CASE("softmax names what is wrong with its input") {
  using Catch::Matchers::ContainsSubstring;
  const DeviceBuffer<float> array(4);
  CHECK_THROWS_WITH(softmax_workspace_bytes({{2, 3}, -3}), ContainsSubstring("no axis"));
  CHECK_THROWS_WITH(softmax_forward({{4}}, array.data(), nullptr, nullptr),
                    ContainsSubstring("output is null"));
  CHECK_THROWS_WITH(softmax_forward({{1 << 24}}, array.data(), array.data(), nullptr),
                    ContainsSubstring("workspace is null"));
}

TEST_CASE("each kernel of softmax", "[racecheck][checked]") {
  check_lines({9, 21, 1}, DataType::fp16, false);
  check_lines({2, 19, 8}, DataType::fp32, true);
  check_lines({1, 6201, 1}, DataType::fp32, false);  // the backward pass takes a cluster
}

TEST_CASE("softmax of random shapes, and of lines that must be read twice", "[full]") {
  Dice dice(2);
  for (int trial = 0; trial < 200; ++trial) {
    check_lines(random_lines(dice), stored_types[trial % 3], trial % 2 == 0,
                dice(0, 1) * dice(0, 7));
  }
  for (const Extents& extents : endless_lines) {
    REQUIRE(softmax_workspace_bytes({extents, 1, DataType::bf16}) > 0);
    check_lines(extents, DataType::fp32, false);
    check_lines(extents, DataType::bf16, true);
  }
}
