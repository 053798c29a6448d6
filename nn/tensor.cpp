#include "nn/tensor.hpp"

#include <string>
#include <utility>

#include "kernels/primitives/broadcast.hpp"

namespace warpbook::nn {
namespace {

/// Calls `visit(index on the host, index on the device)` for each element.
template <class Visit>
void pair_up(const Shape& shape, const Visit& visit) {
  const auto [batch, channels, height, width] = shape.images();
  const std::int64_t pixels = height * width;
  std::int64_t on_device = 0;
  for (std::int64_t image = 0; image < batch; ++image) {
    for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
      for (std::int64_t channel = 0; channel < channels; ++channel)
        visit((image * channels + channel) * pixels + pixel, on_device++);
    }
  }
}

bool sides_are_alike(const Shape& shape, DataType type) {
  const ImageShape images = shape.images();
  return element_bytes(type) == sizeof(float) &&
         (images.channels == 1 || images.height * images.width == 1);
}

void copy_bytes(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  if (bytes > 0) CUDA_CHECK(cudaMemcpy(to, from, bytes, kind));
}

void upload(const Tensor& tensor, const std::vector<float>& host, void* device) {
  const std::size_t bytes = tensor.device_bytes();
  if (sides_are_alike(tensor.shape(), tensor.type()))
    return copy_bytes(device, host.data(), bytes, cudaMemcpyHostToDevice);
  with_element_type(tensor.type(), [&]<class T>(T) {
    std::vector<T> stored(host.size());
    pair_up(tensor.shape(), [&](auto from, auto to) { stored[to] = static_cast<T>(host[from]); });
    copy_bytes(device, stored.data(), bytes, cudaMemcpyHostToDevice);
  });
}

void download(const Tensor& tensor, const void* device, std::vector<float>& host) {
  const std::size_t bytes = tensor.device_bytes();
  if (sides_are_alike(tensor.shape(), tensor.type()))
    return copy_bytes(host.data(), device, bytes, cudaMemcpyDeviceToHost);
  with_element_type(tensor.type(), [&]<class T>(T) {
    std::vector<T> stored(host.size());
    copy_bytes(stored.data(), device, bytes, cudaMemcpyDeviceToHost);
    pair_up(tensor.shape(),
            [&](auto to, auto from) { host[to] = static_cast<float>(stored[from]); });
  });
}

}  // namespace

Tensor::Tensor(Shape shape, DataType type) : shape_(std::move(shape)), type_(type) {}

Tensor::Tensor(Shape shape, std::vector<float> values, DataType type)
    : shape_(std::move(shape)), type_(type), host_(std::move(values)), is_on_host_(true) {
  if (std::ssize(host_) == size()) return;
  throw BadInput("a tensor of " + describe(shape_) + " has " + std::to_string(size()) +
                 " values, not " + std::to_string(host_.size()));
}

Tensor::Tensor(const Tensor& other)
    : shape_(other.shape_), type_(other.type_), device_(other.device_) {
  if (other.is_on_host_) {  // where the values are not yet rounded
    host_ = other.host_;
    is_on_host_ = true;
  } else {
    copy_from(other);
  }
}

const std::vector<float>& Tensor::values() const {
  if (Capturing::is_under_way)
    throw Unsupported(
        "it uses values() on the host, so the network needs Options{.replay = false}");
  if (is_on_host_) return host_;
  if (is_on_device_) {
    const OnDevice chosen(device_);
    host_.resize(size());
    download(*this, device_memory_.data(), host_);
  } else {
    host_.assign(size(), 0);
  }
  is_on_host_ = true;
  return host_;
}

std::span<float> Tensor::mutable_values() {
  values();
  is_on_device_ = false;
  return host_;
}

void Tensor::require_floats() const {
  if (element_bytes(type_) != sizeof(float))
    throw Unsupported("it needs floats, but a tensor holds " + std::string(name_of(type_)));
}

void* Tensor::allocate() const {
  if (device_memory_.size() == 0) device_memory_ = DeviceBuffer<std::byte>(device_bytes());
  return device_memory_.data();
}

void* Tensor::refresh_device() const {
  if (is_on_device_) return device_memory_.data();
  const OnDevice chosen(device_);
  if (is_on_host_) {
    upload(*this, host_, allocate());
  } else if (size() > 0) {
    CUDA_CHECK(cudaMemset(allocate(), 0, device_bytes()));
  }
  is_on_device_ = true;
  return device_memory_.data();
}

void Tensor::move_to(int device) {
  if (checked_device(device) == device_) return;
  if (is_on_device_) mutable_values();
  device_memory_ = {};
  device_ = device;
}

void Tensor::copy_from(const Tensor& other) {
  if (other.shape_ != shape_)
    throw BadInput("cannot copy a tensor of " + describe(other.shape_) + " to " + describe(shape_));
  if (&other == this) return;
  is_on_host_ = is_on_device_ = false;
  if (other.is_on_device_ && other.device_ == device_) {
    const OnDevice chosen(device_);
    convert(size(), other.type_, other.data(), type_, allocate());
    is_on_device_ = true;
  } else if (other.is_on_host_ || other.is_on_device_) {
    host_ = other.values();
    is_on_host_ = true;
  }
}

}  // namespace warpbook::nn
