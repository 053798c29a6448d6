// What the tests of the primitives share. On the host, every tensor is a vector of doubles.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/extents.hpp"
#include "common/random.hpp"
#include "common/trial/trial_tensor.hpp"

namespace warpbook::test {

using Values = std::vector<double>;

/// tf32 is left out, since the primitives treat it as fp32.
inline constexpr std::array stored_types{DataType::fp32, DataType::fp16, DataType::bf16};

/// Normal, times `spread`, and rounded so that `type` holds them exactly.
Values random_values(std::int64_t count, DataType type, Seed seed, double spread = 1);

/// Seeded whole numbers from `least` to `most`, for making up shapes.
class Dice {
 public:
  explicit Dice(Seed seed) : seed_(seed) {}
  int operator()(int least, int most) {
    return least + static_cast<int>(random_bits(seed_, throws_++) % (most - least + 1));
  }

 private:
  Seed seed_;
  std::uint64_t throws_ = 0;
};

/// Full of NaN, and `misalignment` elements past an aligned address. The host sees images in
/// PyTorch's order, whatever their layout.
TrialTensor blank_tensor(std::int64_t count, DataType type, int misalignment = 0);
TrialTensor blank_images(const ImageShape& shape, DataType type, Layout layout,
                         int misalignment = 0);

/// The same, holding these values.
TrialTensor tensor_of(const Values& values, DataType type, int misalignment = 0);
TrialTensor images_of(const Values& values, const ImageShape& shape, DataType type, Layout layout,
                      int misalignment = 0);

inline float* floats_of(const TrialTensor& tensor) {
  return static_cast<float*>(tensor.data());
}
Values values_of(const TrialTensor& tensor);

/// A value may be off by `relative` times what is expected, plus `absolute`.
struct Tolerance {
  double relative = 0, absolute = 0;
};
/// For results of about unit size that are computed in fp32 and rounded once to `type`.
Tolerance rounding_of(DataType type);

/// Fails the test, naming the first wrong element. Infinities and NaNs must match.
void check_close(const Values& actual, const Values& expected, Tolerance tolerance = {});
/// This also checks that nothing was written in front of the tensor.
void check_close(const TrialTensor& actual, const Values& expected, Tolerance tolerance = {});

/// Runs `enqueue` on a stream, and then again as a captured graph. Each time the outputs start as
/// NaN, and they must end with the same bits.
void run_twice(const std::vector<TrialTensor*>& outputs,
               const std::function<void(cudaStream_t)>& enqueue);

/// The gradient of ⟨function(x), dy⟩ with respect to x, by central differences.
Values numerical_gradient(const std::function<Values(const Values&)>& function, const Values& x,
                          const Values& dy, double step = 1e-6);

/// What PyTorch made of one problem, as data/stored.py wrote it.
struct StoredCase {
  std::string name;
  std::map<std::string, Values> fields;

  const Values& operator[](const std::string& field) const { return fields.at(field); }
  double number(const std::string& field) const { return fields.at(field).at(0); }
  Extents extents(const std::string& field) const;
  ImageShape image_shape(const std::string& field) const;
};
/// Stored values have nine digits.
inline constexpr Tolerance stored_digits{1e-8, 1e-12};

/// The cases of tests/primitives/data/`file`. There is at least one.
std::vector<StoredCase> stored_cases(const std::string& file);

}  // namespace warpbook::test
