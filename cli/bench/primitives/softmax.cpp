#include "common/reference/softmax.hpp"

#include "cli/bench/primitives/rows.hpp"
#include "kernels/primitives/softmax.hpp"

namespace warpbook::bench::primitives {
namespace {

// Every row is along axis 1: a matrix's rows, or an image's channels.
SoftmaxProblem problem_of(const Extents& extents, bool is_log, const Operands& make) {
  const int axis = make.layout() == Layout::nhwc ? -1 : 1;
  return {as_stored(extents, make.layout()), axis, make.type(), is_log};
}

Sample lines_of(const Extents& extents) {
  return extents.size() == 4 ? Sample{{0, 2}} : Sample{{0}};
}

Trial forward(const Extents& extents, bool is_log, Operands& make) {
  const SoftmaxProblem problem = problem_of(extents, is_log, make);
  const Tensor x = make.input(extents);
  const Tensor y = make.output(extents);
  void* workspace = make.workspace(softmax_workspace_bytes(problem));
  return {
      [=](cudaStream_t stream) { softmax_forward(problem, x.data(), y.data(), workspace, stream); },
      [=]() -> Expectations {
        const Sample lines = lines_of(extents);
        const auto groups = reference::groups_along(lines.of(extents), 1);
        return {{"y", y, lines, reference::softmax(x.at(lines), groups, is_log)}};
      }};
}

Trial backward(const Extents& extents, bool is_log, Operands& make) {
  const SoftmaxProblem problem = problem_of(extents, is_log, make);
  const Tensor y = make.input(extents);
  const Tensor dy = make.input(extents);
  const Tensor dx = make.output(extents);
  void* workspace = make.workspace(softmax_workspace_bytes(problem));
  softmax_forward(problem, make.uncounted(extents).data(), y.data(), workspace);
  return {[=](cudaStream_t stream) {
            softmax_backward(problem, y.data(), dy.data(), dx.data(), workspace, stream);
          },
          [=]() -> Expectations {
            const Sample lines = lines_of(extents);
            const auto groups = reference::groups_along(lines.of(extents), 1);
            return {{"dx", dx, lines,
                     reference::softmax_gradient(y.at(lines), dy.at(lines), groups, is_log)}};
          }};
}

void add_passes(Table& table, const std::string& name, bool is_log, const Extents& shape) {
  const Extents extents = table.sized(shape);
  table.add_in_each_layout(name + ".forward", extents, "axis 1",
                           [=](Operands& make) { return forward(extents, is_log, make); });
  table.add_in_each_layout(name + ".backward", extents, "axis 1",
                           [=](Operands& make) { return backward(extents, is_log, make); });
}

}  // namespace

void add_softmax(Table& table) {
  for (const bool is_log : {false, true}) {
    const std::string name = is_log ? "log_softmax" : "softmax";
    add_passes(table, name + ".attention", is_log, shapes::attention_scores);
    add_passes(table, name + ".vocabulary", is_log, shapes::gpt2_logits);
    add_passes(table, name + ".channels", is_log, shapes::segmentation);
  }
}

}  // namespace warpbook::bench::primitives
