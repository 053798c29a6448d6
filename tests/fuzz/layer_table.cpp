#include "common/io/layer_table.hpp"

#include <algorithm>
#include <vector>

#include "tests/fuzz/harness.hpp"

namespace warpbook::fuzz {

void check_reader(std::string_view bytes) {
  std::vector<Layer> layers;
  allow_refusal([&] {
    layers = read_layer_table(file_in_memory(bytes));
    require(!layers.empty(), "a table has a layer");
  });
  for (const auto& [name, shape, count] : layers) {
    validate(shape);  // from here on, a BadInput is a fault
    require(!name.empty() && count >= 1, "a layer has a name and a count");
    require(shape.out_height() >= 1 && shape.out_width() >= 1, "a layer has an output");
    require(
        std::max({shape.input_size(), shape.weight_size(), shape.output_size()}) <= largest_tensor,
        "a layer's tensors are within the limit");
  }
}

}  // namespace warpbook::fuzz
