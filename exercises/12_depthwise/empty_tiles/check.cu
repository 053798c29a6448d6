#include "exercises/harness/check.hpp"

void warpbook::exercise::check() {
  constexpr int size = 13;
  constexpr int width = 56;
  constexpr int mma_columns = 8;
  constexpr int mma_terms = 16;
  constexpr double rounding = 0.02;  // a whole percentage is near enough

  const int gemm_steps = ceil_div(size * size, mma_terms);
  predicted("gemm instructions", gemm_steps);
  predicted("gemm percent", 100.0 * size * size / (gemm_steps * mma_terms * mma_columns), rounding);

  const int terms = round_up(mma_columns + size - 1, mma_terms);
  const int toeplitz_steps = size * terms / mma_terms;
  predicted("toeplitz instructions", toeplitz_steps);
  predicted("toeplitz percent", 100.0 * size / terms, rounding);

  constexpr int inf_column = 28;
  int spoilt = 0;
  for (int first_col = 0; first_col < width; first_col += mma_columns) {
    const int left = first_col - size / 2;
    if (inf_column >= left && inf_column < left + terms) spoilt += mma_columns;
  }
  predicted("spoilt columns", spoilt);
}
