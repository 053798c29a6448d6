#include <numeric>

#include "cli/bench/primitives/rows.hpp"
#include "common/reference/reduce.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::bench::primitives {
namespace {

Values reduced(Reduction reduction, const Values& x, const std::vector<reference::Group>& groups) {
  if (reduction == Reduction::sum) return reference::sums(x, groups);
  if (reduction == Reduction::mean) return reference::means(x, groups);
  return reference::extremes(x, groups, reduction == Reduction::max).values;
}

/// Of a vector or a matrix. max and min also say where they found it, as PyTorch's do.
Trial along_axis(Reduction reduction, const Extents& extents, int axis, Operands& make) {
  const ReduceProblem problem{reduction, extents, axis, make.type()};
  const std::int64_t results = element_count(extents) / extents[axis];
  const bool has_places = reduction == Reduction::max || reduction == Reduction::min;
  const Tensor x = make.input(extents);
  const Tensor y = make.output({results});
  auto* places =
      static_cast<std::int64_t*>(make.indices(has_places ? results * sizeof(std::int64_t) : 0));
  void* workspace = make.workspace(reduce_workspace_bytes(problem));
  return {
      [=](cudaStream_t stream) { reduce(problem, x.data(), y.data(), places, workspace, stream); },
      [=]() -> Expectations {
        if (extents.size() == 1) {  // the sum of everything has no smaller sample
          const std::vector<float> all = x.values().download();
          return {{"y", y, {}, {std::accumulate(all.begin(), all.end(), 0.0)}}};
        }
        const Sample lines{{1 - axis}, 8};
        const auto groups = reference::groups_along(lines.of(extents), axis);
        return {{"y", y, {{0}, lines.places}, reduced(reduction, x.at(lines), groups)}};
      }};
}

Trial bias_gradient(const Extents& extents, Operands& make) {
  const StoredImages images{as_images(extents), make.type(), make.layout()};
  const Extents bias{1, extents[1], 1, 1};
  const Tensor dy = make.input(extents);
  const Tensor sums = make.output(bias);
  void* workspace = make.workspace(bias_gradient_workspace_bytes(images));
  return {[=](cudaStream_t stream) {
            warpbook::bias_gradient(images, dy.data(), sums.data(), workspace, stream);
          },
          [=]() -> Expectations {
            const Sample channels{{1}};
            const auto groups = reference::groups_of(channels.of(extents), channels.of(bias));
            return {{"the sums", sums, channels, reference::sums(dy.at(channels), groups)}};
          }};
}

}  // namespace

void add_reductions(Table& table) {
  const auto add = [&](const char* name, Reduction reduction, const Extents& extents, int axis) {
    table.add(name, extents, "axis " + std::to_string(axis),
              [=](Operands& make) { return along_axis(reduction, extents, axis, make); });
  };
  const Extents tokens = table.sized(shapes::bert_tokens);
  add("sum.all", Reduction::sum, {element_count(tokens)}, 0);
  add("sum.columns", Reduction::sum, tokens, 0);
  add("mean.rows", Reduction::mean, tokens, 1);
  add("max.rows", Reduction::max, table.sized(shapes::gpt2_logits), 1);
  add("min.columns", Reduction::min, table.sized(shapes::wide_tokens), 0);

  const Extents images = table.sized(shapes::resnet_early);
  table.add_in_each_layout("bias_gradient", images, "",
                           [=](Operands& make) { return bias_gradient(images, make); });
}

}  // namespace warpbook::bench::primitives
