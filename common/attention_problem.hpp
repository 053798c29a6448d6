// Multi-head attention, as PyTorch's scaled_dot_product_attention defines it. For each head,
//
//   output = softmax(scale · Q · Kᵀ) · V
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string_view>

#include "common/conv_shape.hpp"
#include "common/data_type.hpp"

namespace warpbook {

enum class HeadLayout {
  heads_first,  // batch × heads × tokens × head_size
  time_first,   // tokens × batch × heads × head_size
  /// tokens × batch × 3 × heads × head_size, as one product gives them: Q, K and V point into one
  /// array, and so do their gradients. The output is time_first.
  packed,
};
inline constexpr std::array all_head_layouts{HeadLayout::heads_first, HeadLayout::time_first,
                                             HeadLayout::packed};

constexpr std::string_view name_of(HeadLayout layout) {
  return std::array{"heads_first", "time_first", "packed"}[static_cast<int>(layout)];
}

struct AttentionProblem {
  int batch = 1;  // may be 0
  int heads = 1;
  int queries = 1;  // may be 0
  int keys = 1;
  int head_size = 64;
  bool is_causal = false;  // query i sees keys 0 to i
  DataType type = DataType::fp32;
  HeadLayout layout = HeadLayout::heads_first;
  std::optional<float> scale = {};  // 1 / √head_size unless given

  double score_scale() const { return scale ? *scale : 1 / std::sqrt(head_size); }

  /// Of the forward pass's two products, without the scores that are masked.
  double multiply_adds() const {
    const double side = is_causal ? std::min(queries, keys) : 0;  // of the triangle
    const double scores = side * (side + 1) / 2 + (queries - side) * keys;
    return 2 * scores * head_size * heads * batch;
  }
};

/// Throws BadInput, and names the cause.
inline void validate(const AttentionProblem& problem) {
  require_between("the batch", problem.batch, 0);
  require_between("the number of heads", problem.heads, 1);
  require_between("the number of queries", problem.queries, 0);
  require_between("the number of keys", problem.keys, 1);
  require_between("the size of a head", problem.head_size, 1);
  const int tokens = std::max(problem.queries, problem.keys);
  require_product("the tokens of all heads", {problem.batch, problem.heads, tokens},
                  largest_extent);
  require_product("Q or K", {problem.batch, problem.heads, tokens, problem.head_size},
                  largest_tensor);
  if (!(problem.score_scale() > 0 && std::isfinite(problem.score_scale())))
    throw BadInput("the scale must be positive and finite");
  if (problem.layout == HeadLayout::packed && problem.queries != problem.keys)
    throw BadInput("the packed layout needs as many queries as keys");
}

}  // namespace warpbook
