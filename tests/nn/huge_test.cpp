// A network on more elements than an int can count. They never visit the host.
#include <vector>

#include "common/backend.hpp"
#include "nn/nn.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/skip.hpp"

using namespace warpbook;
using namespace warpbook::nn;

TEST_CASE("a huge tensor goes through operators", "[full][huge]") {
  constexpr std::size_t needed_gib = 15;  // for three tensors of 4.1 GiB
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (!on_gpu || total_bytes < needed_gib << 30) test::skip_program("a GPU with 15 GiB");

  const Shape shape{3, 11001, 4, 128, 129};
  REQUIRE(shape.size() > std::int64_t{1} << 31);
  const Tensor image(shape.with(0, 1).with(1, 1), random_vector(4UL * 128 * 129, 1));
  const Sequential model = Sequential().add(Relu()).add(GlobalAveragePool());
  Network network(model, image.shape(), {.type = DataType::fp16});
  const std::vector<float> means = network.predict({image}).values();

  // All zeros, but for the last image.
  Tensor last(image.shape(), DataType::fp16);
  last.copy_from(image);
  Tensor film(shape, DataType::fp16);
  CUDA_CHECK(cudaMemcpy(film.mutable_data<std::byte>() + film.device_bytes() - last.device_bytes(),
                        last.data(), last.device_bytes(), cudaMemcpyDeviceToDevice));

  const Tensor& output = network.predict({film});
  REQUIRE(output.shape() == Shape{3, 11001, 4});
  std::vector<float> others = output.values();
  for (int channel = 3; channel >= 0; --channel) {
    CHECK(means[channel] > 0.3F);
    CHECK(others.back() == Catch::Approx(means[channel]).epsilon(2e-3));
    others.pop_back();
  }
  const bool others_are_zero = others == std::vector<float>(others.size());
  CHECK(others_are_zero);
}
