#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include "row_sum.hpp"

TEST(RowSum, SumsEachRow) {
  float* x = nullptr;
  float* y = nullptr;
  ASSERT_EQ(cudaMallocManaged(&x, 6 * sizeof(float)), cudaSuccess);
  ASSERT_EQ(cudaMallocManaged(&y, 2 * sizeof(float)), cudaSuccess);
  for (int i = 0; i < 6; ++i) x[i] = i;

  ASSERT_EQ(row_sum(x, y, 2, 3), cudaSuccess);
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(y[0], 3);
  EXPECT_EQ(y[1], 12);
  cudaFree(x);
  cudaFree(y);
}
