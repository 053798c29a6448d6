#include "cli/bench/primitives/rows.hpp"
#include "common/reference/pointwise.hpp"
#include "kernels/primitives/rearrange.hpp"

namespace warpbook::bench::primitives {
namespace {

const Sample rows_of_pixels{{0, 2}};  // with all their channels

/// Two halves of the channels, and the whole. The backward pass splits it.
Trial join(const Extents& extents, bool is_backward, Operands& make) {
  Extents half = extents;
  half[1] /= 2;
  const Extents stored = as_stored(half, make.layout());
  const ConcatProblem problem{
      {stored, stored}, make.layout() == Layout::nhwc ? -1 : 1, make.type()};
  const Tensor first = is_backward ? make.output(half) : make.input(half);
  const Tensor second = is_backward ? make.output(half) : make.input(half);
  const Tensor whole = is_backward ? make.input(extents) : make.output(extents);

  const auto run = [=](cudaStream_t stream) {
    if (is_backward) return split(problem, whole.data(), {first.data(), second.data()}, stream);
    concatenate(problem, {first.data(), second.data()}, whole.data(), stream);
  };
  return {run, [=]() -> Expectations {
            const Values parts[] = {first.at(rows_of_pixels), second.at(rows_of_pixels)};
            const Values joined =
                reference::concatenate({parts[0], parts[1]}, rows_of_pixels.of(extents)[0]);
            // The first holds the whole to the halves, whichever was written. The others see that
            // they are finite.
            return {{"the whole", whole, rows_of_pixels, joined},
                    {"the first half", first, rows_of_pixels, parts[0]},
                    {"the second half", second, rows_of_pixels, parts[1]}};
          }};
}

/// A tensor shows its values in PyTorch's order whatever its layout, so x is y's reference.
Trial change(const Extents& extents, Layout to, Operands& make) {
  const Layout from = to == Layout::nchw ? Layout::nhwc : Layout::nchw;
  const DataType type = make.type();
  const Tensor x = make.counted({extents, type, from});
  const Tensor y = make.counted({extents, type, to});
  x.values().fill({});
  return {[=](cudaStream_t stream) {
            change_layout(as_images(extents), type, from, x.data(), to, y.data(), stream);
          },
          [=]() -> Expectations {
            return {{"y", y, rows_of_pixels, x.at(rows_of_pixels)}};
          }};
}

}  // namespace

void add_rearranging(Table& table) {
  const Extents joined = table.sized(shapes::unet_join);
  table.add_in_each_layout("concatenate.forward", joined, "axis 1",
                           [=](Operands& make) { return join(joined, false, make); });
  table.add_in_each_layout("concatenate.backward", joined, "axis 1",
                           [=](Operands& make) { return join(joined, true, make); });

  for (const Layout to : all_layouts) {
    const auto add = [&](const char* name, const Extents& extents) {
      table.add("to_" + std::string(name_of(to)) + name, extents, "",
                [=](Operands& make) { return change(extents, to, make); });
    };
    add(".features", table.sized(shapes::resnet_early));
    add(".photographs", table.sized(shapes::photographs));
  }
}

}  // namespace warpbook::bench::primitives
