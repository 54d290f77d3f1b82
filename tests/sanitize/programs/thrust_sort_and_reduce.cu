// expect: clean
// Thrust's sort and reduce on a device vector agree with the standard library.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <algorithm>
#include <numeric>
#include <vector>

int main() {
  const int n = 211;
  std::vector<int> want(n), got(n);
  for (int i = 0; i < n; ++i) want[i] = i * 7919 % 1009 - 400;
  thrust::device_vector<int> values(want.begin(), want.end());
  thrust::sort(values.begin(), values.end());
  int total = thrust::reduce(values.begin(), values.end(), 5);
  thrust::copy(values.begin(), values.end(), got.begin());
  if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess) return 2;
  std::sort(want.begin(), want.end());
  return got != want || total != std::accumulate(want.begin(), want.end(), 5);
}
