// An array with two sides, each allocated when it is first needed:
//
//   on the host      floats, in PyTorch's order               values()   mutable_values()
//   on the device    the tensor's type, channels innermost    data()     mutable_data()
//
// Asking for one side copies from the other only if it is stale, and asking for a mutable side
// makes the other stale. So ask again each time, and keep no pointer. A copy of a tensor shares
// nothing.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "common/buffer.hpp"
#include "common/data_type.hpp"
#include "nn/on_device.hpp"
#include "nn/shape.hpp"

namespace warpbook::nn {

/// Lives while this thread captures a CUDA graph. A replay would not repeat what the host did, and
/// would give stale results, so meanwhile a tensor refuses to show its values.
class Capturing {
 public:
  Capturing() { is_under_way = true; }
  ~Capturing() { is_under_way = false; }
  Capturing(const Capturing&) = delete;
  Capturing& operator=(const Capturing&) = delete;

  static inline thread_local bool is_under_way = false;
};

/// It copies on the default stream. Even reading may copy, so threads must not share a tensor.
class Tensor {
 public:
  Tensor() = default;
  /// Zeros, which belong to the current device.
  explicit Tensor(Shape shape, DataType type = DataType::fp32);
  /// The values are rounded to the type when they go to the device.
  Tensor(Shape shape, std::vector<float> values, DataType type = DataType::fp32);

  Tensor(const Tensor& other);
  Tensor& operator=(const Tensor& other) { return *this = Tensor(other); }
  Tensor(Tensor&&) noexcept = default;
  Tensor& operator=(Tensor&&) noexcept = default;
  ~Tensor() = default;

  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return shape_.size(); }
  DataType type() const { return type_; }
  int device() const { return device_; }
  std::size_t device_bytes() const { return size() * element_bytes(type_); }

  const std::vector<float>& values() const;
  std::span<float> mutable_values();

  /// Both throw Unsupported if floats are asked of a tensor of 16 bits.
  template <class T = void>
  const T* data() const {
    if constexpr (std::is_same_v<T, float>) require_floats();
    return static_cast<const T*>(refresh_device());
  }
  template <class T = void>
  T* mutable_data() {
    if constexpr (std::is_same_v<T, float>) require_floats();
    void* const data = refresh_device();
    is_on_host_ = false;
    return static_cast<T*>(data);
  }

  void move_to(int device);
  /// Takes the values of a tensor of the same shape. Unlike `=`, it keeps this one's type, device
  /// and address, on which a CUDA graph may rely.
  void copy_from(const Tensor& other);

 private:
  void require_floats() const;
  void* allocate() const;
  void* refresh_device() const;

  Shape shape_;
  DataType type_ = DataType::fp32;
  int device_ = current_device();
  mutable std::vector<float> host_;
  mutable DeviceBuffer<std::byte> device_memory_;
  mutable bool is_on_host_ = false;  // while neither is true, all values are zero
  mutable bool is_on_device_ = false;
};

}  // namespace warpbook::nn
