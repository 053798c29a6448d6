#include "kernels/primitives/norm.hpp"

#include "tests/support/catch.hpp"

namespace warpbook {

TEST_CASE("a normalisation knows the lengths of its parameters and statistics") {
  const ImageShape shape{2, 3, 5, 7};
  CHECK(NormProblem{NormKind::batch, shape}.group_count() == 3);
  CHECK(NormProblem{NormKind::instance, shape}.group_count() == 6);
  CHECK(NormProblem{.kind = NormKind::instance, .shape = shape, .frozen = true}.group_count() == 3);
  CHECK(NormProblem{NormKind::layer, shape}.group_count() == 2);
  CHECK(NormProblem{NormKind::instance, shape}.parameter_count() == 3);
  CHECK(NormProblem{NormKind::layer, shape}.parameter_count() == 105);
}

}  // namespace warpbook
