#include <cstddef>
#include <numeric>
#include <span>
#include <utility>

#include "cli/train/batches.hpp"
#include "common/check.hpp"

namespace warpbook::cli::training {
namespace {

constexpr int block_threads = 128;
constexpr float brightest = 255;

/// A block for each image of the batch.
__global__ void gather_images(const std::uint8_t* pixels, const int* chosen, int image_size,
                              float* batch) {
  const std::uint8_t* from = pixels + std::int64_t{chosen[blockIdx.x]} * image_size;
  float* to = batch + std::int64_t{blockIdx.x} * image_size;
  for (int i = static_cast<int>(threadIdx.x); i < image_size; i += block_threads)
    to[i] = static_cast<float>(from[i]) / brightest;
}

}  // namespace

Batches::Batches(const Examples& examples, int count)
    : height_(examples.height()),
      width_(examples.width()),
      labels_(examples.labels.bytes),
      order_(count),
      pixels_(static_cast<std::size_t>(count * height_ * width_)),
      device_order_(order_.size()) {
  pixels_.upload(std::span(examples.images.bytes).first(pixels_.size()));
  std::iota(order_.begin(), order_.end(), 0);
  device_order_.upload(order_);
}

// Fisher and Yates's. std::shuffle's order differs between standard libraries.
void Batches::shuffle(Seed seed, int epoch) {
  const Seed epoch_seed = random_bits(~seed, epoch);  // dropout draws on `seed` itself
  std::iota(order_.begin(), order_.end(), 0);
  for (std::size_t i = 1; i < order_.size(); ++i)
    std::swap(order_[i], order_[random_bits(epoch_seed, i) % (i + 1)]);
  device_order_.upload(order_);
}

const nn::Tensor& Batches::images(int first, int size) {
  const nn::Shape shape{size, 1, height_, width_};
  if (batch_.shape() != shape) batch_ = nn::Tensor(shape);
  const auto image_size = static_cast<int>(height_ * width_);
  auto* const batch = batch_.mutable_data<float>();
  gather_images<<<size, block_threads>>>(pixels_.data(), device_order_.data() + first, image_size,
                                         batch);
  CUDA_CHECK(cudaGetLastError());
  return batch_;
}

std::vector<float> Batches::labels(int first, int size) const {
  std::vector<float> labels(size);
  for (int i = 0; i < size; ++i) labels[i] = labels_[order_[first + i]];
  return labels;
}

}  // namespace warpbook::cli::training
