#include <array>

#include "exercises/harness/check.hpp"

namespace {

enum Name { x, w, v, a, b, c, loss, names };

struct Layer {
  Name output, left, right;
  bool is_sum = false;  // or else a product
};

constexpr Layer layer_a{a, w, x}, layer_b{b, v, a}, layer_c{c, b, a, true}, layer_loss{loss, w, c};

struct Passes {
  std::array<double, names> values{2, 3, 4};
  std::array<double, names> gradients{};
  int additions = 0;
};

Passes run_passes(std::initializer_list<Layer> backward_order) {
  Passes passes;
  auto& values = passes.values;
  for (const auto [output, left, right, is_sum] : {layer_a, layer_b, layer_c, layer_loss}) {
    values[output] = is_sum ? values[left] + values[right] : values[left] * values[right];
  }

  std::array<bool, names> has_gradient{};
  const auto give = [&](Name name, double share) {
    if (has_gradient[name]) ++passes.additions;
    has_gradient[name] = true;
    passes.gradients[name] += share;
  };
  give(loss, 1);
  for (const auto [output, left, right, is_sum] : backward_order) {
    give(left, passes.gradients[output] * (is_sum ? 1 : values[right]));
    give(right, passes.gradients[output] * (is_sum ? 1 : values[left]));
  }
  return passes;
}

}  // namespace

void warpbook::exercise::check() {
  const Passes sound = run_passes({layer_loss, layer_c, layer_b, layer_a});
  predicted("loss", sound.values[loss]);
  predicted("gradient of v", sound.gradients[v]);
  predicted("gradient of a", sound.gradients[a]);
  predicted("gradient of w", sound.gradients[w]);
  predicted("additions", sound.additions);

  const Passes faulty = run_passes({layer_loss, layer_c, layer_a, layer_b});
  predicted("faulty gradient of w", faulty.gradients[w]);
}
