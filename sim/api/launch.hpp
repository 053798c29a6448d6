// Kernel launches. The rewriter turns   k<<<grid, block>>>(a, b)   into
//
//   sim::launch("k", [=](auto&... a) { k(a...); }, [&](auto f) -> decltype(f(k)) { return f(k); },
//               grid, block)(a, b)
//
// It takes lambdas, not a pointer, since `k` may be a template or a set of overloads.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/api/runtime.hpp"
#include "sim/api/vector_types.hpp"

// The checker tells a kernel from the lambdas that call it by their having no branches, and Clang's
// tests of alignment would add some.
#define WARPBOOK_BRANCHLESS __attribute__((no_sanitize("alignment")))

namespace warpbook::sim {

struct Launch {
  const char* name;
  const void* kernel;  // null if only the arguments can tell which function is meant
  dim3 grid, block;
  std::size_t dynamic_shared_bytes;
  cudaStream_t stream;
  dim3 cluster{1, 1, 1};  // in blocks
};

/// What each thread calls. Unlike a std::function, it lets the checker see the arguments.
struct KernelCall {
  template <class Closure, class... Arguments>
  explicit KernelCall(const Closure& closure, const Arguments&... given)
      : arguments(std::make_shared<Closure>(closure)),
        argument_bytes(sizeof(Closure)),
        run([](const void* held) WARPBOOK_BRANCHLESS { (*static_cast<const Closure*>(held))(); }) {
    (note_if_pointer(given), ...);
  }

  template <class T>
  void note_if_pointer(const T& argument) {
    if constexpr (std::is_pointer_v<T> && std::is_convertible_v<T, const void*>)
      pointers.push_back(argument);
  }

  std::shared_ptr<const void> arguments;
  std::size_t argument_bytes;
  void (*run)(const void* arguments);
  std::vector<const void*> pointers;
};

/// Checks the hardware's limits and queues the grid.
cudaError_t enqueue(const Launch& launch, const KernelCall& call);
cudaError_t allow_dynamic_shared_bytes(const void* kernel, int bytes);

/// Takes the arguments as they come, for deduced templates, overloads and default arguments.
template <class Call>
struct DeducedLaunch {
  Launch launch;
  Call call;

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    enqueue(launch,
            KernelCall([call = call, arguments...]() WARPBOOK_BRANCHLESS { call(arguments...); },
                       arguments...));
  }
};

/// A kernel may take a reference, to managed memory for example, and must then get no copy.
template <class T>
struct Reference {
  Reference(T& target) : target(std::addressof(target)) {}
  operator T&() const { return *target; }
  T* target;
};
template <class Parameter>
using Held = std::conditional_t<std::is_reference_v<Parameter>,
                                Reference<std::remove_reference_t<Parameter>>, Parameter>;

/// Converts the arguments at the launch, as CUDA does, so that NULL and {braces} work.
template <class Call, class... Parameters>
struct TypedLaunch : DeducedLaunch<Call> {
  void operator()(Parameters... parameters) const {
    DeducedLaunch<Call>::operator()(static_cast<Held<Parameters>>(parameters)...);
  }

  template <class... Arguments>
  std::enable_if_t<sizeof...(Arguments) != sizeof...(Parameters)> operator()(
      Arguments... arguments) const {
    DeducedLaunch<Call>::operator()(arguments...);
  }
};

struct FunctionPointer {
  template <class... Parameters>
  auto operator()(void (*kernel)(Parameters...)) const {
    return kernel;
  }
};

template <class Call, class... Parameters>
TypedLaunch<Call, Parameters...> typed_launch(Launch launch, Call call,
                                              void (*kernel)(Parameters...)) {
  launch.kernel = reinterpret_cast<const void*>(kernel);
  return {{launch, call}};
}

/// `call(arguments...)` calls the kernel; `pass(f)` is f(kernel), where that compiles.
template <class Call, class Pass>
auto launch(const char* name, Call call, Pass pass, dim3 grid, dim3 block,
            std::size_t dynamic_shared_bytes = 0, cudaStream_t stream = nullptr) {
  const Launch launch{name, nullptr, grid, block, dynamic_shared_bytes, stream};
  if constexpr (std::is_invocable_v<Pass, FunctionPointer>) {
    return typed_launch(launch, call, pass(FunctionPointer{}));
  } else {
    return DeducedLaunch<Call>{launch, call};
  }
}

}  // namespace warpbook::sim

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute /*the only one*/, int value) {
  return warpbook::sim::allow_dynamic_shared_bytes(reinterpret_cast<const void*>(kernel), value);
}

enum cudaLaunchAttributeID {
  cudaLaunchAttributeClusterDimension = 4,
  // A grid may start before the last one ends, but never has to, so the simulator ignores this.
  cudaLaunchAttributeProgrammaticStreamSerialization = 6,
};

struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  union {
    struct {
      unsigned x, y, z;
    } clusterDim;
    int programmaticStreamSerializationAllowed;
  } val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

template <class... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               std::type_identity_t<Parameters>... parameters) {
  dim3 cluster;
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    const auto& [id, value] = config->attrs[i];
    if (id != cudaLaunchAttributeClusterDimension) continue;
    cluster = dim3(value.clusterDim.x, value.clusterDim.y, value.clusterDim.z);
  }
  return warpbook::sim::enqueue(
      {"a kernel", reinterpret_cast<const void*>(kernel), config->gridDim, config->blockDim,
       config->dynamicSmemBytes, config->stream, cluster},
      warpbook::sim::KernelCall(
          [kernel, parameters...]() WARPBOOK_BRANCHLESS { kernel(parameters...); }, parameters...));
}
