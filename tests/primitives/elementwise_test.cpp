// The element-wise skeleton and all that is built on it, and the changes of layout.
#include <cmath>
#include <cstdint>
#include <vector>

#include "common/buffer.hpp"
#include "common/reference/pointwise.hpp"
#include "common/reference/reduce.hpp"
#include "kernels/primitives/activations.hpp"
#include "kernels/primitives/broadcast.hpp"
#include "kernels/primitives/elementwise/plan.hpp"
#include "kernels/primitives/rearrange.hpp"
#include "tests/primitives/support.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr float slope = 0.25F;

StoredCase stored(std::string_view name) {
  for (const StoredCase& each : stored_cases("pytorch_pointwise.txt")) {
    if (each.name == name) return each;
  }
  throw BadInput("there is no stored case " + std::string(name));
}

Values forward_of(Nonlinearity function, Values x, const Values& slopes = {slope}) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = reference::nonlinearity(function, x[i], slopes[i % slopes.size()]);
  }
  return x;
}

Values backward_of(Nonlinearity function, const Values& saved, Values dy,
                   const Values& slopes = {slope}) {
  for (std::size_t i = 0; i < dy.size(); ++i) {
    dy[i] = reference::nonlinearity_gradient(function, saved[i], dy[i], slopes[i % slopes.size()]);
  }
  return dy;
}

Values saved_by(Nonlinearity function, const Values& x) {
  return differentiates_from_output(function) ? forward_of(function, x) : x;
}

Values slope_of_each(const Values& slopes, const ImageShape& shape) {
  return reference::broadcast_to(slopes, {std::ssize(slopes), 1, 1}, shape.as_stored(Layout::nchw));
}

Values broadcast_of(const BroadcastProblem& problem, const Values& a, const Values& b) {
  const Extents extents = broadcast_extents(problem.a, problem.b);
  Values result = reference::broadcast_to(a, problem.a, extents);
  const Values right = reference::broadcast_to(b, problem.b, extents);
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = reference::arithmetic(problem.operation, result[i], right[i]);
  }
  return result;
}

Values rounded(Values values, DataType type) {
  for (double& value : values) value = rounded_to(type, static_cast<float>(value));
  return values;
}

void check_activation(Nonlinearity function, DataType type, const Values& x, int misalignment) {
  INFO(name_of(function) << " " << name_of(type) << " of " << x.size() << ", off by "
                         << misalignment);
  const ActivationProblem problem{function, std::ssize(x), type, slope};
  const Values saved = rounded(saved_by(function, x), type);
  const Values dy = random_values(problem.count, type, 2);
  const TrialTensor input = tensor_of(x, type, misalignment);
  const TrialTensor kept = tensor_of(saved, type);
  const TrialTensor gradient = tensor_of(dy, type);
  TrialTensor y = blank_tensor(problem.count, type);
  TrialTensor dx = blank_tensor(problem.count, type, misalignment);
  run_twice({&y, &dx}, [&](cudaStream_t stream) {
    activation_forward(problem, input.data(), y.data(), stream);
    activation_backward(problem, kept.data(), gradient.data(), dx.data(), stream);
  });
  check_close(y, forward_of(function, x), rounding_of(type));
  check_close(dx, backward_of(function, saved, dy), rounding_of(type));

  activation_forward(problem, input.data(), input.data());
  activation_backward(problem, kept.data(), gradient.data(), gradient.data());
  check_close(input, values_of(y));
  check_close(gradient, values_of(dx));
}

void check_prelu(const PreluProblem& problem, int misalignment) {
  const auto [shape, type, layout, per_channel] = problem;
  INFO(describe(shape.as_stored(layout)) << " " << name_of(type) << " " << name_of(layout));
  const Values slopes = random_values(per_channel ? shape.channels : 1, DataType::fp32, 3);
  const Values x = random_values(shape.size(), type, 1);
  const Values dy = random_values(shape.size(), type, 2);
  const TrialTensor factors = tensor_of(slopes, DataType::fp32, misalignment);
  const TrialTensor input = images_of(x, shape, type, layout);
  const TrialTensor gradient = images_of(dy, shape, type, layout, misalignment);
  TrialTensor y = blank_images(shape, type, layout);
  TrialTensor dx = blank_images(shape, type, layout);
  TrialTensor dx_too = blank_images(shape, type, layout, misalignment);
  TrialTensor dslopes = blank_tensor(std::ssize(slopes), DataType::fp32);
  const DeviceBuffer<std::byte> workspace(prelu_gradients_workspace_bytes(problem));
  run_twice({&y, &dx, &dx_too, &dslopes}, [&](cudaStream_t stream) {
    prelu_gradients(problem, input.data(), floats_of(factors), gradient.data(), dx_too.data(),
                    floats_of(dslopes), workspace.data(), stream);
    prelu_forward(problem, input.data(), floats_of(factors), y.data(), stream);
    prelu_backward(problem, input.data(), floats_of(factors), gradient.data(), dx.data(), stream);
  });
  const Values each = slope_of_each(slopes, shape);
  check_close(y, forward_of(Nonlinearity::leaky_relu, x, each), rounding_of(type));
  check_close(dx, backward_of(Nonlinearity::leaky_relu, x, dy, each), rounding_of(type));
  check_close(dx_too, values_of(dx));
  const auto groups =
      reference::groups_of(shape.as_stored(Layout::nchw), {1, std::ssize(slopes), 1, 1});
  const std::int64_t terms = shape.size() / std::ssize(slopes);
  check_close(dslopes, reference::prelu_slope_gradient(x, dy, groups),
              {1e-5, 1e-5 * std::sqrt(terms)});
}

/// One operation on exact operands, rounded to fp32 and then to the type, can be matched exactly.
void check_broadcast(const BroadcastProblem& problem, const Values& a, const Values& b,
                     int misalignment) {
  INFO(describe(problem.a) << " " << name_of(problem.operation) << " " << describe(problem.b) << " "
                           << name_of(problem.type));
  const Values expected = rounded(broadcast_of(problem, a, b), problem.type);
  const TrialTensor left = tensor_of(a, problem.type);
  const TrialTensor right = tensor_of(b, problem.type, misalignment);
  TrialTensor result = blank_tensor(std::ssize(expected), problem.type);
  run_twice({&result}, [&](cudaStream_t stream) {
    broadcast(problem, left.data(), right.data(), result.data(), stream);
  });
  check_close(result, expected);
  if (a.size() != expected.size()) return;
  broadcast(problem, left.data(), right.data(), left.data());
  check_close(left, expected);
}

void check_broadcast(const BroadcastProblem& problem, int misalignment = 0) {
  check_broadcast(problem, random_values(element_count(problem.a), problem.type, 1),
                  random_values(element_count(problem.b), problem.type, 2), misalignment);
}

void check_concatenation(const ConcatProblem& problem, int misalignment) {
  const Extents extents = concatenated_extents(problem);
  INFO(describe(extents) << " along " << problem.axis << " " << name_of(problem.type));
  std::vector<Values> values;
  std::vector<TrialTensor> parts;
  std::vector<TrialTensor> pieces;
  std::vector<const void*> from;
  std::vector<void*> to;
  for (const Extents& part : problem.parts) {
    values.push_back(random_values(element_count(part), problem.type, values.size()));
    from.push_back(parts.emplace_back(tensor_of(values.back(), problem.type)).data());
    to.push_back(pieces.emplace_back(blank_tensor(element_count(part), problem.type)).data());
  }
  TrialTensor whole = blank_tensor(element_count(extents), problem.type, misalignment);
  run_twice({&whole}, [&](cudaStream_t stream) {
    concatenate(problem, from, whole.data(), stream);
    split(problem, whole.data(), to, stream);
  });
  check_close(whole, reference::concatenate(values, around_axis(extents, problem.axis).outer));
  for (std::size_t i = 0; i < pieces.size(); ++i) check_close(pieces[i], values[i]);
}

/// A TrialTensor does its own transposing, on the host.
void check_layouts(const ImageShape& shape, DataType type, int from_misalignment,
                   int to_misalignment) {
  INFO(describe(shape.as_stored(Layout::nchw))
       << " " << name_of(type) << ", off by " << from_misalignment << " and " << to_misalignment);
  const Values values = random_values(shape.size(), type, 1);
  for (const Layout from : all_layouts) {
    const Layout to = from == Layout::nchw ? Layout::nhwc : Layout::nchw;
    const TrialTensor source = images_of(values, shape, type, from, from_misalignment);
    TrialTensor target = blank_images(shape, type, to, to_misalignment);
    run_twice({&target}, [&](cudaStream_t stream) {
      change_layout(shape, type, from, source.data(), to, target.data(), stream);
    });
    check_close(target, values);
  }
}

void check_random_shapes(Seed first, Seed end) {
  for (Seed seed = first; seed < end; ++seed) {
    INFO("seed " << seed);
    Dice dice(seed);
    const DataType type = stored_types[dice(0, 2)];
    const auto misalignment = [&] { return dice(0, 2) == 0 ? dice(1, 7) : 0; };
    Extents whole(dice(1, 6));
    for (std::int64_t& extent : whole) extent = dice(1, 4);
    whole[dice(0, whole.size() - 1)] *= dice(0, 1) == 0 ? 8 : dice(1, 50);
    const auto some_axes = [&] {
      Extents extents(whole.begin() + dice(0, 1), whole.end());
      for (std::int64_t& extent : extents) extent = dice(0, 2) == 0 ? 1 : extent;
      return extents;
    };
    check_broadcast({all_arithmetic[dice(0, 5)], some_axes(), some_axes(), type}, misalignment());

    ConcatProblem joined{std::vector(dice(1, 6), whole), dice(0, whole.size() - 1), type};
    for (Extents& part : joined.parts) part[joined.axis] = dice(0, 9);
    check_concatenation(joined, misalignment());

    const ImageShape shape{dice(1, 3), dice(1, dice(0, 1) == 0 ? 9 : 200), dice(1, 14),
                           dice(1, 14)};
    check_prelu({shape, type, all_layouts[dice(0, 1)]}, misalignment());
    check_layouts(shape, type, misalignment(), misalignment());
  }
}

}  // namespace

TEST_CASE("the element-wise references agree with PyTorch", "[elementwise]") {
  for (const Nonlinearity function : all_nonlinearities) {
    INFO(name_of(function));
    const StoredCase torch = stored(name_of(function));
    check_close(forward_of(function, torch["x"]), torch["y"], stored_digits);
    check_close(backward_of(function, saved_by(function, torch["x"]), torch["dy"]), torch["dx"],
                stored_digits);
  }

  const StoredCase prelu = stored("prelu");
  const Values slopes = slope_of_each(prelu["slopes"], prelu.image_shape("shape"));
  check_close(forward_of(Nonlinearity::leaky_relu, prelu["x"], slopes), prelu["y"], stored_digits);
  check_close(backward_of(Nonlinearity::leaky_relu, prelu["x"], prelu["dy"], slopes), prelu["dx"],
              stored_digits);

  const StoredCase pair = stored("arithmetic");
  for (const Arithmetic operation : all_arithmetic) {
    const BroadcastProblem problem{operation, pair.extents("a_shape"), pair.extents("b_shape")};
    check_close(broadcast_of(problem, pair["a"], pair["b"]), pair[std::string(name_of(operation))],
                stored_digits);
  }

  const StoredCase joined = stored("concatenate");
  check_close(reference::concatenate({joined["a"], joined["b"]}, joined.number("outer")),
              joined["whole"]);
}

TEST_CASE("the activations' references pass finite differences", "[elementwise]") {
  const Values x = random_values(40, DataType::fp32, 1, 4);
  const Values dy = random_values(40, DataType::fp32, 2);
  for (const Nonlinearity function : all_nonlinearities) {
    INFO(name_of(function));
    const auto forward = [&](const Values& moved) { return forward_of(function, moved); };
    check_close(backward_of(function, saved_by(function, x), dy),
                numerical_gradient(forward, x, dy), {0, 1e-8});
  }
}

TEST_CASE("activations, at their kinks and far from them, and in place", "[elementwise]") {
  for (const DataType type : stored_types) {
    Values x = stored("relu")["x"];
    x.insert(x.end(), {6e4, -6e4, 12, -12});
    for (const double value : random_values(1500, type, 1, 3)) x.push_back(value);
    for (const Nonlinearity function : all_nonlinearities) {
      for (const int misalignment : {0, 1})
        check_activation(function, type, rounded(x, type), misalignment);
    }
    for (const int count : {0, 1, 8, 20011})
      check_activation(Nonlinearity::gelu, type, random_values(count, type, 1), 0);
  }
}

TEST_CASE("PReLU, with planes and channels that straddle chunks", "[elementwise]") {
  const ImageShape shapes[] = {{40, 5, 7, 7}, {2, 3, 40, 41}, {3, 16, 6, 6},
                               {70, 9, 1, 3}, {1, 4, 5, 5},   {0, 3, 2, 2}};
  for (const DataType type : stored_types) {
    for (const Layout layout : all_layouts) {
      for (const ImageShape& shape : shapes) check_prelu({shape, type, layout}, 0);
      check_prelu({{3, 16, 6, 6}, type, layout}, 1);
      check_prelu({{3, 5, 7, 7}, type, layout, /*per_channel=*/false}, 0);
    }
  }
}

TEST_CASE("broadcast arithmetic", "[elementwise]") {
  const StoredCase pair = stored("arithmetic");
  for (const DataType type : all_data_types) {
    for (const Arithmetic operation : all_arithmetic) {
      check_broadcast({operation, pair.extents("a_shape"), pair.extents("b_shape"), type},
                      pair["a"], pair["b"], 0);
      check_broadcast({operation, {3, 37}, {1, 3, 37}, type});
      check_broadcast({operation, {24}, {5, 24}, type});
    }
    check_broadcast({Arithmetic::divide, {9, 50}, {}, type});
    check_broadcast({Arithmetic::add, {}, {}, type});
    check_broadcast({Arithmetic::add, {0, 3}, {1, 3}, type});
    check_broadcast({Arithmetic::multiply, {3, 300, 8}, {3, 1, 8}, type});
    check_broadcast({Arithmetic::subtract, {2, 1, 2, 1, 3, 1, 2, 1}, {3, 1, 2, 1, 2, 1, 3}, type});
  }
}

TEST_CASE("conversion rounds to the nearest, and keeps Inf and NaN", "[elementwise]") {
  for (const DataType from : all_data_types) {
    Values values = random_values(301, from, 1, 100);
    for (const double value :
         rounded({NAN, -INFINITY, 1e30, 1e-7, 1 + 0x1p-11, 1 + 0x3p-8}, from)) {
      values.insert(values.begin(), value);
    }
    for (const DataType to : all_data_types) {
      for (const int misalignment : {0, 3}) {
        const TrialTensor source = tensor_of(values, from, misalignment);
        TrialTensor target = blank_tensor(source.size(), to);
        run_twice({&target}, [&](cudaStream_t stream) {
          convert(source.size(), from, source.data(), to, target.data(), stream);
        });
        check_close(target, rounded(values, to));
      }
    }
  }
}

TEST_CASE("concatenation of more parts than one launch takes", "[elementwise]") {
  for (const DataType type : {DataType::fp32, DataType::fp16}) {
    check_concatenation({{{5, 8}, {5, 0}, {5, 24}, {5, 8}, {5, 16}, {5, 40}, {5, 0}}, 1, type}, 0);
    check_concatenation({{{16}, {8}, {32}, {9}, {3}, {8}}, 0, type}, 0);
  }
}

TEST_CASE("changes of layout, for each way of cutting tiles", "[elementwise]") {
  const ImageShape shapes[] = {{2, 3, 60, 61}, {2, 400, 7, 7}, {1, 128, 12, 12}, {1, 131, 15, 15},
                               {90, 3, 2, 2},  {9, 16, 4, 4},  {2, 1, 5, 5},     {2, 0, 5, 5}};
  for (const DataType type : {DataType::fp32, DataType::fp16}) {
    for (const ImageShape& shape : shapes) check_layouts(shape, type, 0, 0);
    check_layouts({1, 128, 12, 12}, type, 1, 3);
  }
}

TEST_CASE("element-wise primitives on random shapes", "[elementwise]") {
  check_random_shapes(0, 25);
}

TEST_CASE("element-wise primitives on many random shapes", "[elementwise][full]") {
  check_random_shapes(25, 600);
}

TEST_CASE("a tensor that is cut into pieces meets the same broadcast values", "[elementwise]") {
  const Extents whole{3, 20, 2, 5};
  for (const Extents& operand : {whole, Extents{20, 1, 5}, Extents{3, 1, 2, 1}, Extents{}}) {
    Values offsets(element_count(operand));
    for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = i;
    for (const int longest : {600, 250, 90, 7, 3}) {
      Values found;
      for (const elementwise::Piece& piece : elementwise::cut_into_pieces(whole, longest)) {
        REQUIRE(piece.first == std::ssize(found));
        REQUIRE(element_count(piece.extents) <= longest);
        const elementwise::IndexMap map = elementwise::index_map(piece, operand);
        for (int i = 0; i < element_count(piece.extents); ++i) {
          found.push_back(map.first);
          for (const auto& term : map.terms)
            found.back() += i / term.inner.value() % term.extent.value() * term.stride;
        }
      }
      check_close(found, reference::broadcast_to(offsets, operand, whole));
    }
  }
}

TEST_CASE("element-wise primitives refuse senseless problems", "[elementwise]") {
  CHECK_THROWS_WITH(broadcast_extents({2, 3}, {4}), ContainsSubstring("2x3 and 4 cannot"));
  CHECK_THROWS_WITH(activation_forward({.count = -1}, nullptr, nullptr),
                    ContainsSubstring("negative"));
  CHECK_THROWS_WITH(concatenated_extents({}), ContainsSubstring("no parts"));
  CHECK_THROWS_WITH(concatenated_extents({{{2, 3}}, 2}), ContainsSubstring("no axis 2"));
  CHECK_THROWS_WITH(concatenated_extents({{{2, 3}, {2, 4}}, 0}),
                    ContainsSubstring("differ outside"));
  CHECK_THROWS_WITH(concatenated_extents({{{2, 3}, {2}}, 1}), ContainsSubstring("differ outside"));
  CHECK_THROWS_WITH(split({{{2}, {3}}}, nullptr, {nullptr}), ContainsSubstring("for 2 parts"));
  const BroadcastProblem alternating{Arithmetic::add, Extents(9, 2), {2, 1, 2, 1, 2, 1, 2, 1, 2}};
  const TrialTensor any = blank_tensor(512, DataType::fp32);
  CHECK_THROWS_WITH(activation_forward({.count = 1}, nullptr, any.data()),
                    ContainsSubstring("operand is null"));
  CHECK_THROWS_WITH(broadcast(alternating, any.data(), any.data(), any.data()),
                    ContainsSubstring("alternate"));
}

TEST_CASE("each element-wise kernel once", "[elementwise][racecheck][checked]") {
  for (const DataType type : {DataType::fp32, DataType::fp16}) {
    check_activation(Nonlinearity::gelu, type, random_values(301, type, 1), 0);
    for (const Layout layout : all_layouts) check_prelu({{2, 8, 3, 3}, type, layout}, 0);
    for (const Extents& a : {Extents{5, 7}, Extents{5, 1}}) {
      for (const Extents& b : {Extents{5, 7}, Extents{7}})
        check_broadcast({Arithmetic::add, a, b, type});
    }
    check_concatenation({{{3, 8}, {3, 16}}, -1, type}, 0);
    check_layouts({2, 16, 3, 7}, type, 0, 1);
  }
}
