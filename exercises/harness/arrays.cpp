// Random inputs, and the comparison of outputs.
#include <cmath>
#include <cstdio>

#include "common/random.hpp"
#include "exercises/harness/check.hpp"
#include "exercises/harness/state.hpp"

namespace warpbook {

template class Buffer<float, Memory::device>;
template class Buffer<float, Memory::managed>;
template class Buffer<int, Memory::device>;

namespace exercise {
namespace {

std::uint64_t next_bits() {
  static std::uint64_t draws = 0;
  return random_bits(state().seed, draws++);
}

std::string subscripts(std::size_t index, Shape shape) {
  std::string text;
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    const int extent = shape.begin()[axis - 1];
    text.insert(0, "[" + std::to_string(index % extent) + "]");
    index /= extent;
  }
  return "[" + std::to_string(index) + "]" + text;
}

[[noreturn]] void reject(const char* name, const Mismatch& wrong, Shape shape) {
  char text[256];
  std::snprintf(text, sizeof text, "%s%s is %.9g and should be %.9g%s", name,
                subscripts(wrong.index, shape).c_str(), wrong.actual, wrong.expected,
                std::isnan(wrong.actual)
                    ? ". Outputs start as NaN: did anything write it, or did a step overflow?"
                    : "");
  throw WrongAnswer(text);
}

void require_size(const char* name, std::size_t size, std::size_t expected) {
  require(size == expected, "%s has %zu elements and should have %zu", name, size, expected);
}

template <class T>
void compare_exactly(const char* name, const DeviceBuffer<T>& buffer,
                     const std::vector<T>& reference, Shape shape) {
  finish();
  const std::vector<T> output = buffer.download();
  require_size(name, output.size(), reference.size());
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (output[i] != reference[i]) reject(name, {i, 1.0 * output[i], 1.0 * reference[i]}, shape);
  }
}

}  // namespace

int random_int(int lowest, int highest) {
  return lowest + static_cast<int>(next_bits() % (highest - lowest + 1));
}

int ragged(int lowest, int highest, int block) {
  const int size = random_int(lowest, highest);
  if (size % block != 0) return size;
  return size < highest ? size + 1 : size - 1;
}

std::vector<float> random_floats(std::size_t count) {
  return random_vector(count, next_bits());
}

void expect(const char* name, const DeviceBuffer<float>& output,
            const std::vector<Expected>& reference, Shape shape, double bound) {
  finish();
  expect(name, output.download(), reference, shape, bound);
}

void expect(const char* name, const std::vector<float>& output,
            const std::vector<Expected>& reference, Shape shape, double bound) {
  require_size(name, output.size(), reference.size());
  const Verdict verdict = verify(output, reference, bound);
  if (!verdict.passed) reject(name, *verdict.wrong, shape);
}

void expect_equal(const char* name, const DeviceBuffer<float>& output,
                  const std::vector<float>& reference, Shape shape) {
  compare_exactly(name, output, reference, shape);
}

void expect_equal(const char* name, const DeviceBuffer<int>& output,
                  const std::vector<int>& reference, Shape shape) {
  compare_exactly(name, output, reference, shape);
}

}  // namespace exercise
}  // namespace warpbook
