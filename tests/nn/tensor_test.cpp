// Shapes, and the two sides of a tensor.
#include <numeric>
#include <utility>

#include "tests/nn/support.hpp"

namespace warpbook::test {
namespace {

using namespace nn;
using Catch::Matchers::ContainsSubstring;
using Floats = std::vector<float>;

template <class T = float>
Floats read_device(const T* data, std::size_t count) {
  std::vector<T> stored(count);
  CUDA_CHECK(cudaMemcpy(stored.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
  Floats values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(stored[i]);
  return values;
}

void write_device(float* data, float value) {
  CUDA_CHECK(cudaMemcpy(data, &value, sizeof value, cudaMemcpyHostToDevice));
}

Floats counting(std::int64_t count) {
  Floats values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

TEST_CASE("the rank says what a shape's axes mean") {
  CHECK(Shape().size() == 1);
  CHECK(Shape().images() == ImageShape{1, 1, 1, 1});
  CHECK(Shape{7}.images() == ImageShape{1, 7, 1, 1});
  CHECK(Shape{3, 7}.images() == ImageShape{3, 7, 1, 1});
  CHECK(Shape{2, 3, 7}.images() == ImageShape{6, 7, 1, 1});
  CHECK(Shape{3, 7, 4, 5}.images() == ImageShape{3, 7, 4, 5});

  const Shape film{2, 3, 7, 4, 5};
  CHECK(film.images() == ImageShape{6, 7, 4, 5});
  CHECK(film.stored() == Extents{2, 3, 4, 5, 7});
  CHECK(film[-1] == 5);
  CHECK(film.with(1, 9) == Shape{2, 9, 7, 4, 5});
  CHECK(film.with_vectors(8) == Shape{2, 3, 8});
  CHECK(film.with_images({6, 1, 2, 2}) == Shape{2, 3, 1, 2, 2});
}

TEST_CASE("shapes and tensors that make no sense are refused") {
  CHECK_THROWS_WITH((Shape{1, 1, 1, 1, 1, 1}), ContainsSubstring("more than 5 axes"));
  CHECK_THROWS_WITH((Shape{2, -1}), ContainsSubstring("negative"));
  CHECK_THROWS_WITH((Shape{1 << 30, 1 << 30, 1 << 30}), ContainsSubstring("2^40"));
  CHECK_THROWS_WITH((Shape{2, 3}[2]), ContainsSubstring("no axis 2"));
  CHECK_THROWS_WITH(Tensor({2, 3}, counting(5)), ContainsSubstring("6 values, not 5"));
  CHECK_THROWS_WITH(Tensor({2, 3}).copy_from(Tensor({3, 2})), ContainsSubstring("3x2 to 2x3"));
  CHECK_THROWS_AS(Tensor({2}, DataType::fp16).data<float>(), Unsupported);
}

TEST_CASE("a tensor takes no memory until a side is asked for") {
  const Shape terabytes{4, 1 << 16, 1 << 10, 64, 64};
  CHECK(terabytes.size() == std::int64_t{1} << 40);
  const Tensor tensor(terabytes, DataType::fp16);
  Tensor copy = tensor;
  copy.copy_from(tensor);
  CHECK(copy.device_bytes() == std::size_t{1} << 41);

  CHECK(Tensor({2}).values() == Floats{0, 0});
  CHECK(read_device(Tensor({2}).data<float>(), 2) == Floats{0, 0});
}

// A write through a pointer that was kept is one that the tensor cannot know of. It shows on the
// other side only if the tensor copies.
TEST_CASE("a side is copied only when it is stale") {
  Tensor tensor({1}, Floats{1});
  float* const device = tensor.mutable_data<float>();
  write_device(device, 2);
  CHECK(tensor.values() == Floats{2});
  write_device(device, 3);
  tensor.data();
  CHECK(tensor.values() == Floats{2});
  tensor.mutable_data();
  CHECK(tensor.values() == Floats{3});

  const std::span<float> host = tensor.mutable_values();
  host[0] = 4;
  CHECK(read_device(device, 1) == Floats{3});
  CHECK(read_device(tensor.data<float>(), 1) == Floats{4});
  host[0] = 5;
  tensor.values();
  CHECK(read_device(tensor.data<float>(), 1) == Floats{4});
  tensor.mutable_values();
  CHECK(read_device(tensor.data<float>(), 1) == Floats{5});
}

TEST_CASE("a copy of a tensor shares nothing, from either side") {
  for (const bool is_on_device : {false, true}) {
    Tensor original({2}, Floats{1, 2});
    if (is_on_device) original.mutable_data();
    Tensor copy = original;
    Tensor assigned({5}, DataType::bf16);
    assigned = original;
    write_device(original.mutable_data<float>(), 7);
    copy.mutable_values()[1] = 8;
    CHECK(original.values() == Floats{7, 2});
    CHECK(copy.values() == Floats{1, 8});
    CHECK(assigned.values() == Floats{1, 2});
    CHECK(assigned.type() == DataType::fp32);

    const void* const address = original.data();
    const Tensor moved = std::move(original);
    CHECK(moved.data() == address);
  }
}

TEST_CASE("copy_from keeps a tensor's type and address") {
  Tensor target({2}, DataType::bf16);
  const void* const address = target.data();
  for (const bool is_on_device : {false, true}) {
    Tensor source({2}, Floats{257, is_on_device ? 1.0F : 2.0F});
    if (is_on_device) source.mutable_data();
    target.copy_from(source);
    CHECK(target.mutable_data() == address);
    CHECK(target.values() == Floats{256, source.values()[1]});
  }
  target.copy_from(Tensor({2}));
  CHECK(target.mutable_data() == address);
  CHECK(target.values() == Floats{0, 0});
}

TEST_CASE("the device has the channels innermost, in the tensor's type") {
  for (const DataType type : stored_types) {
    const Tensor images({2, 3, 1, 2}, counting(12), type);
    with_element_type(type, [&]<class T>(T) {
      CHECK(read_device(images.data<T>(), 12) == Floats{0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11});
    });
    for (const Shape& shape :
         Shapes{{}, {3}, {2, 3}, {2, 3, 4}, {2, 3, 4, 5}, {2, 2, 3, 4, 5}, {0}, {2, 0, 3, 3}}) {
      INFO(describe(shape));
      Tensor tensor(shape, counting(shape.size()), type);
      tensor.mutable_data();
      CHECK(Tensor(tensor).values() == counting(shape.size()));
    }
  }
  Tensor rounded({1}, Floats{2049}, DataType::fp16);
  rounded.data();
  CHECK(Tensor(rounded).values() == rounded.values());
  rounded.mutable_data();
  CHECK(rounded.values() == Floats{2048});
}

TEST_CASE("a tensor moves to any device that exists") {
  int devices = 0;
  CUDA_CHECK(cudaGetDeviceCount(&devices));
  Tensor tensor({1});
  write_device(tensor.mutable_data<float>(), 3);
  CHECK_THROWS_WITH(tensor.move_to(devices), ContainsSubstring("there is no device"));
  CHECK_THROWS_WITH(tensor.move_to(-1), ContainsSubstring("there is no device -1"));
  CHECK_THROWS_AS(Network(Linear(1), {1}, {.device = devices}), BadInput);
  tensor.move_to(devices - 1);
  CHECK(tensor.device() == devices - 1);
  CHECK(read_device(tensor.data<float>(), 1) == Floats{3});
  CHECK(current_device() == 0);
}

}  // namespace
}  // namespace warpbook::test
