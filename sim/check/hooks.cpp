// The functions that a checked program calls before each access. The compiler believes that it is
// calling its thread, undefined-behaviour and coverage sanitizers; the linker sends the rest here.
#include <cstdlib>
#include <cstring>
#include <new>

#include "sim/api/threads.hpp"
#include "sim/check/checker.hpp"

using namespace warpbook::sim;
using namespace warpbook::sim::check;

namespace {

void note(const volatile void* pointer, std::size_t bytes, Use use, Style style = Style::plain) {
  const Access access{{address_of(pointer), bytes}, use, style};
  if (running_thread) {
    checker.kernel_access(*running_thread, access);
  } else if (checker.concerns_the_host(access.start) && bytes > 0) {
    checker.host_access(access);
  } else if (Range{address_of(&threadIdx), sizeof threadIdx}.contains(access.start)) {
    checker.host_reads_thread_index();
  }
}

/// An atomic that changes nothing is only a read: it is how a thread waits for a lock.
template <class T, class Update>
T update(volatile T* pointer, Update updated) {
  T old = __atomic_load_n(pointer, __ATOMIC_SEQ_CST);
  while (updated(old) != old) {
    note(pointer, sizeof(T), Use::write, Style::atomic);
    if (__atomic_compare_exchange_n(pointer, &old, updated(old), false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST)) {
      break;
    }
  }
  return old;
}

template <class T>
T load(const volatile T* pointer) {
  note(pointer, sizeof(T), Use::read, Style::atomic);
  return __atomic_load_n(pointer, __ATOMIC_SEQ_CST);
}

template <class T>
bool compare_exchange(volatile T* pointer, T* expected, T value) {
  const T wanted = *expected;
  *expected = update(pointer, [=](T old) { return old == wanted ? value : old; });
  return *expected == wanted;
}

void* allocated(void* pointer, std::size_t bytes) {
  if (pointer) checker.heap_grew(pointer, bytes);
  return pointer;
}

void* freed(void* pointer) {
  checker.heap_shrank(pointer);
  return pointer;
}

// The records of the undefined-behaviour sanitizer, which g++ and clang lay out alike.
struct Location {
  const char* file;
  std::uint32_t line, column;
};
struct Type {
  std::uint16_t kind, signedness_and_width;
  char name[1];
};
struct Mismatch {
  Location location;
  const Type* type;
  std::uint8_t log2_alignment;
};
struct BadIndex {
  Location location;
  const Type *array, *index;
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define WARPBOOK_ACCESS_HOOK(name, bytes, style)    \
  void __tsan_##name##read##bytes(void* pointer) {  \
    note(pointer, bytes, Use::read, style);         \
  }                                                 \
  void __tsan_##name##write##bytes(void* pointer) { \
    note(pointer, bytes, Use::write, style);        \
  }

#define WARPBOOK_ACCESS_HOOKS(bytes)                       \
  WARPBOOK_ACCESS_HOOK(, bytes, Style::plain)              \
  WARPBOOK_ACCESS_HOOK(unaligned_, bytes, Style::plain)    \
  WARPBOOK_ACCESS_HOOK(volatile_, bytes, Style::volatile_) \
  WARPBOOK_ACCESS_HOOK(unaligned_volatile_, bytes, Style::volatile_)

#define WARPBOOK_UPDATE_HOOK(name, T, updated)                                    \
  T name(volatile T* pointer, T value) {                                          \
    load(pointer);                                                                \
    return update(pointer, [=]([[maybe_unused]] T old) -> T { return updated; }); \
  }

#define WARPBOOK_ATOMIC_HOOKS(prefix, T)                                             \
  T prefix##_load(const volatile T* pointer) {                                       \
    return load(pointer);                                                            \
  }                                                                                  \
  WARPBOOK_UPDATE_HOOK(prefix##_store, T, value)                                     \
  WARPBOOK_UPDATE_HOOK(prefix##_exchange, T, value)                                  \
  WARPBOOK_UPDATE_HOOK(prefix##_fetch_add, T, old + value)                           \
  WARPBOOK_UPDATE_HOOK(prefix##_fetch_sub, T, old - value)                           \
  WARPBOOK_UPDATE_HOOK(prefix##_fetch_and, T, (old & value))                         \
  WARPBOOK_UPDATE_HOOK(prefix##_fetch_or, T, (old | value))                          \
  WARPBOOK_UPDATE_HOOK(prefix##_fetch_xor, T, (old ^ value))                         \
  bool prefix##_compare_exchange_strong(volatile T* pointer, T* expected, T value) { \
    return compare_exchange(pointer, expected, value);                               \
  }                                                                                  \
  bool prefix##_compare_exchange_weak(volatile T* pointer, T* expected, T value) {   \
    return compare_exchange(pointer, expected, value);                               \
  }                                                                                  \
  T prefix##_compare_exchange_val(volatile T* pointer, T expected, T value) {        \
    compare_exchange(pointer, &expected, value);                                     \
    return expected;                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

WARPBOOK_ACCESS_HOOKS(1)
WARPBOOK_ACCESS_HOOKS(2)
WARPBOOK_ACCESS_HOOKS(4)
WARPBOOK_ACCESS_HOOKS(8)
WARPBOOK_ACCESS_HOOKS(16)
WARPBOOK_ATOMIC_HOOKS(__tsan_atomic8, std::uint8_t)
WARPBOOK_ATOMIC_HOOKS(__tsan_atomic16, std::uint16_t)
WARPBOOK_ATOMIC_HOOKS(__tsan_atomic32, std::uint32_t)
WARPBOOK_ATOMIC_HOOKS(__tsan_atomic64, std::uint64_t)

void __tsan_read_range(void* pointer, std::size_t bytes) {
  note(pointer, bytes, Use::read);
}
void __tsan_write_range(void* pointer, std::size_t bytes) {
  note(pointer, bytes, Use::write);
}

void __tsan_atomic_signal_fence() {
  if (running_thread) checker.fence(*running_thread);
}
void __tsan_atomic_thread_fence() {
  __tsan_atomic_signal_fence();
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// The compiler calls these too, and the checker has no use for them.
void __tsan_init() {}
void __tsan_func_entry() {}
void __tsan_func_exit() {}
void __tsan_vptr_read() {}
void __tsan_vptr_update() {}

void __sanitizer_cov_trace_pc() {
  if (pending_interrupt != 0) checker.interrupted();
  if (!running_thread) return;
  const Address callers_frame = *static_cast<const Address*>(__builtin_frame_address(0));
  checker.basic_block(*running_thread, callers_frame, address_of(__builtin_return_address(0)));
}

void __ubsan_handle_type_mismatch_v1(const Mismatch* mismatch, Address address) {
  if (!running_thread) return;
  checker.misaligned(*running_thread, address, std::size_t{1} << mismatch->log2_alignment);
}

// Clang calls this when an aligned `new` breaks its promise. The accesses are checked above.
void __ubsan_handle_alignment_assumption(const void*, Address, Address, Address) {}

void __ubsan_handle_out_of_bounds(const BadIndex* access, std::uint64_t index) {
  if (!running_thread) return;
  const bool is_signed = access->index->signedness_and_width & 1;
  const int spare_bits = is_signed ? 64 - (1 << (access->index->signedness_and_width >> 1)) : 0;
  checker.bad_index(*running_thread, static_cast<long long>(index << spare_bits) >> spare_bits,
                    access->array->name);
}

void* __wrap_memmove(void* to, const void* from, std::size_t bytes) {
  note(from, bytes, Use::read);
  note(to, bytes, Use::write);
  return std::memmove(to, from, bytes);
}
void* __wrap_memset(void* to, int byte, std::size_t bytes) {
  note(to, bytes, Use::write);
  return std::memset(to, byte, bytes);
}
[[gnu::alias("__wrap_memmove")]] void* __wrap_memcpy(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memmove")]] void* __tsan_memcpy(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memmove")]] void* __tsan_memmove(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memset")]] void* __tsan_memset(void*, int, std::size_t);

// The odd names are those of new and delete.
void* __wrap_malloc(std::size_t bytes) {
  return allocated(std::malloc(bytes), bytes);
}
void* __wrap_calloc(std::size_t count, std::size_t bytes) {
  return allocated(std::calloc(count, bytes), count * bytes);
}
void* __wrap_realloc(void* pointer, std::size_t bytes) {
  return allocated(std::realloc(freed(pointer), bytes), bytes);
}
void __wrap_free(void* pointer) {
  std::free(freed(pointer));
}
void* __wrap__Znwm(std::size_t bytes) {
  return allocated(operator new(bytes), bytes);
}
void __wrap__ZdlPv(void* pointer) {
  operator delete(freed(pointer));
}
[[gnu::alias("__wrap__Znwm")]] void* __wrap__Znam(std::size_t);
[[gnu::alias("__wrap__ZdlPv")]] void __wrap__ZdaPv(void*);
[[gnu::alias("__wrap__ZdlPv")]] void __wrap__ZdlPvm(void*);

}  // extern "C"
