#include "common/reference/pooling.hpp"

#include <fmt/format.h>

#include "cli/bench/primitives/rows.hpp"
#include "kernels/primitives/pooling.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::bench::primitives {
namespace {

const Sample planes{{0, 1}};

enum class Step { forward, backward, inference };

// `sampled` is the problem of a few planes.

Expectations expect_output(const PoolProblem& sampled, const Tensor& x, const Tensor& y) {
  const Values inputs = x.at(planes);
  return {
      {"y", y, planes, reference::pool_forward(reference::pool_windows(sampled, inputs), inputs)}};
}

Expectations expect_gradient(const PoolProblem& sampled, const Tensor& x, const Tensor& dy,
                             const Tensor& dx) {
  const auto windows = reference::pool_windows(sampled, x.at(planes));
  return {
      {"dx", dx, planes, reference::pool_backward(windows, dy.at(planes), sampled.input.size())}};
}

Trial windows(PoolProblem problem, Step step, Operands& make) {
  problem.type = make.type();
  problem.layout = make.layout();
  const Extents in = problem.input.as_stored(Layout::nchw);
  const Extents out = problem.output().as_stored(Layout::nchw);
  void* winners = make.indices(step == Step::inference ? 0 : pool_winners_bytes(problem));
  PoolProblem sampled = problem;
  sampled.input = as_images(planes.of(in));

  if (step != Step::backward) {
    const Tensor x = make.input(in);
    const Tensor y = make.output(out);
    return {
        [=](cudaStream_t stream) { pool_forward(problem, x.data(), y.data(), winners, stream); },
        [=] { return expect_output(sampled, x, y); }};
  }
  const Tensor x = make.uncounted(in);
  const Tensor dy = make.input(out);
  const Tensor dx = make.output(in);
  pool_forward(problem, x.data(), make.uncounted(out).data(), winners);
  return {
      [=](cudaStream_t stream) { pool_backward(problem, dy.data(), winners, dx.data(), stream); },
      [=] { return expect_gradient(sampled, x, dy, dx); }};
}

/// Its reference is that of one window, as large as the plane.
Trial global(Pooling pooling, const Extents& in, Step step, Operands& make) {
  const bool is_max = pooling == Pooling::max;
  const StoredImages images{as_images(in), make.type(), make.layout()};
  const Extents out{in[0], in[1], 1, 1};
  const PoolProblem sampled{
      pooling, as_images(planes.of(in)), {static_cast<int>(in[2]), static_cast<int>(in[3])}};
  auto* winners = static_cast<std::int64_t*>(
      make.indices(is_max ? element_count(out) * sizeof(std::int64_t) : 0));
  void* workspace = make.workspace(global_pool_workspace_bytes(images));

  const Tensor x = step == Step::forward ? make.input(in) : make.uncounted(in);
  const Tensor y = step == Step::forward ? make.output(out) : make.uncounted(out);
  const auto forward = [=](cudaStream_t stream) {
    if (is_max) return global_max_pool(images, x.data(), y.data(), winners, workspace, stream);
    global_average_pool(images, x.data(), y.data(), workspace, stream);
  };
  if (step == Step::forward) {
    return {forward, [=] { return expect_output(sampled, x, y); }};
  }

  forward(nullptr);
  const Tensor dy = make.input(out);
  const Tensor dx = make.output(in);
  const auto backward = [=](cudaStream_t stream) {
    const auto& [shape, type, layout] = images;
    if (is_max)
      return global_max_pool_backward(shape, type, layout, dy.data(), winners, dx.data(), stream);
    global_average_pool_backward(shape, type, layout, dy.data(), dx.data(), stream);
  };
  return {backward, [=] { return expect_gradient(sampled, x, dy, dx); }};
}

void add_windows(Table& table, Pooling pooling, const Extents& shape, int size, int stride,
                 int pad) {
  const Extents extents = table.sized(shape);
  const PoolProblem problem{
      pooling, as_images(extents), {size, size}, {stride, stride}, {pad, pad}};
  const auto add = [&](const char* pass, Step step) {
    table.add_in_each_layout(fmt::format("{0}_pool.{1}x{1}.{2}", name_of(pooling), size, pass),
                             extents, fmt::format("stride {} pad {}", stride, pad),
                             [=](Operands& make) { return windows(problem, step, make); });
  };
  add("forward", Step::forward);
  add("backward", Step::backward);
  if (pooling == Pooling::max) add("inference", Step::inference);
}

void add_global(Table& table, const std::string& name, Pooling pooling, const Extents& shape) {
  const Extents extents = table.sized(shape);
  const auto add = [&](const char* pass, Step step) {
    table.add_in_each_layout(name + pass, extents, "",
                             [=](Operands& make) { return global(pooling, extents, step, make); });
  };
  add(".forward", Step::forward);
  add(".backward", Step::backward);
}

}  // namespace

void add_pooling(Table& table) {
  add_windows(table, Pooling::max, shapes::resnet_stem, 3, 2, 1);
  add_windows(table, Pooling::max, shapes::vgg_first, 2, 2, 0);
  add_windows(table, Pooling::average, shapes::densenet_transition, 2, 2, 0);
  add_windows(table, Pooling::average, shapes::inception_branch, 3, 1, 1);
  add_global(table, "global_average_pool.early", Pooling::average, shapes::resnet_early);
  add_global(table, "global_average_pool.late", Pooling::average, shapes::resnet_late);
  add_global(table, "global_max_pool", Pooling::max, shapes::resnet_early);
}

}  // namespace warpbook::bench::primitives
