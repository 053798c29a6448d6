// The stacks of a host thread's fibers.
#pragma once

#include <boost/context/protected_fixedsize_stack.hpp>
#include <vector>

namespace warpbook::sim {

/// Mapping a stack costs far more than running a small thread, so stacks are kept.
class StackPool {
 public:
  using stack_context = boost::context::stack_context;

  struct Allocator {
    StackPool* pool;
    stack_context allocate() const { return pool->take(); }
    void deallocate(stack_context& stack) const { pool->spare_.push_back(stack); }
  };

  ~StackPool() {
    for (stack_context& stack : spare_) source_.deallocate(stack);
  }

 private:
  stack_context take() {
    if (spare_.empty()) return source_.allocate();
    const stack_context stack = spare_.back();
    spare_.pop_back();
    return stack;
  }

  static constexpr std::size_t stack_bytes = 640 << 10;  // CUDA's 512 KiB, and room for printf
  boost::context::protected_fixedsize_stack source_{stack_bytes};
  std::vector<stack_context> spare_;
};

}  // namespace warpbook::sim
