// Device memory as Python sees it: our own, and what another library lends through DLPack.
#pragma once

#include <cuda_runtime.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "common/backend.hpp"
#include "common/data_type.hpp"

namespace warpbook::python {

namespace nb = nanobind;

using Address = std::uintptr_t;
using Sizes = std::array<std::int64_t, 4>;

inline void* pointer_to(Address address) {
  return reinterpret_cast<void*>(address);
}

inline int current_device() {
  int index = 0;
  CUDA_CHECK(cudaGetDevice(&index));
  return index;
}

/// An allocation on the current device. Unlike a DeviceBuffer, it spends no time on filling itself.
class Allocation {
 public:
  /// Even an empty one has an address, since some libraries ask the driver where a tensor lies.
  explicit Allocation(std::size_t bytes) : bytes_(bytes), device_(current_device()) {
    CUDA_CHECK(cudaMalloc(&data_, std::max<std::size_t>(bytes, 1)));
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  /// cudaFree waits for the device, and so for any stream that still reads a result.
  ~Allocation() { cudaFree(data_); }

  Address address() const { return reinterpret_cast<Address>(data_); }

  void upload(Address from) {
    CUDA_CHECK(cudaMemcpy(data_, pointer_to(from), bytes_, cudaMemcpyHostToDevice));
  }
  void download(Address to) const {
    CUDA_CHECK(cudaMemcpy(pointer_to(to), data_, bytes_, cudaMemcpyDeviceToHost));
  }

  /// A tensor that keeps this memory alive. It orders no streams, so its values must be complete.
  nb::ndarray<nb::array_api> as_dlpack(const std::array<std::size_t, 4>& shape,
                                       const Sizes& strides, DataType type) {
    using Code = nb::dlpack::dtype_code;
    const nb::dlpack::dtype dtype{
        .code = static_cast<std::uint8_t>(type == DataType::bf16 ? Code::Bfloat : Code::Float),
        .bits = static_cast<std::uint8_t>(8 * element_bytes(type)),
        .lanes = 1};
    const int kind = on_gpu ? nb::device::cuda::value : nb::device::cpu::value;
    return {data_,          shape.size(), shape.data(), nb::find(this),
            strides.data(), dtype,        kind,         device_};
  }

 private:
  void* data_ = nullptr;
  std::size_t bytes_;
  int device_;
};

/// The tensor in a DLPack capsule, which goes back to its owner when this is destroyed.
class Borrowed {
 public:
  using Array = nb::ndarray<nb::ro>;

  explicit Borrowed(Array array) : array_(std::move(array)) {}

  Address address() const { return reinterpret_cast<Address>(array_.data()); }
  nb::tuple shape() const { return per_axis(array_.shape_ptr()); }
  nb::tuple strides() const { return per_axis(array_.stride_ptr()); }

  /// As NumPy and PyTorch spell it, such as "float16".
  std::string dtype() const {
    constexpr std::array kinds{"int", "uint", "float", "opaque", "bfloat", "complex", "bool"};
    const auto [code, bits, lanes] = array_.dtype();
    if (code >= kinds.size() || lanes != 1) return "of DLPack's type " + std::to_string(code);
    return kinds[code] + std::to_string(bits);
  }

 private:
  nb::tuple per_axis(const std::int64_t* values) const {
    nb::list list;
    for (const std::int64_t value : std::span(values, array_.ndim())) list.append(value);
    return nb::tuple(list);
  }

  Array array_;
};

}  // namespace warpbook::python
