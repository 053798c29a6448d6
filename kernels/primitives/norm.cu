#include "kernels/primitives/norm.hpp"

namespace warpbook {

std::int64_t NormProblem::parameter_count() const {
  if (kind != NormKind::layer) return shape.channels;
  return element_count({shape.channels, shape.height, shape.width});
}

std::int64_t NormProblem::group_count() const {
  if (kind == NormKind::layer) return shape.batch;
  if (kind == NormKind::batch || frozen) return shape.channels;
  return element_count({shape.batch, shape.channels});
}

}  // namespace warpbook
