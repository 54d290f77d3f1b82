// expect: clean
// Single-precision library functions stay within their documented error of a double reference.
#include <cuda_runtime.h>
#include <cfloat>
#include <cmath>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

constexpr int kFunctions = 5;

__global__ void evaluate(const float* in, float* out, float exponent) {
  float x = in[threadIdx.x];
  float* row = out + threadIdx.x * kFunctions;
  row[0] = expf(x);
  row[1] = powf(fabsf(x), exponent);
  row[2] = log1pf(fabsf(x));
  row[3] = erff(x);
  row[4] = sinf(x);
}

int main() {
  const int n = 8;
  const float host[n] = {0.0f, 1e-6f, -0.3f, 0.99f, 2.5f, -7.25f, 31.0f, -80.0f};
  const int documented_ulps[kFunctions] = {2, 4, 1, 2, 2};
  float got[n][kFunctions], *in, *out;
  CHECK(cudaMalloc(&in, sizeof host));
  CHECK(cudaMalloc(&out, sizeof got));
  CHECK(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice));
  evaluate<<<1, n>>>(in, out, 2.75f);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
  for (int i = 0; i < n; ++i) {
    double x = host[i];
    const double want[kFunctions] = {std::exp(x), std::pow(std::fabs(x), 2.75),
                                     std::log1p(std::fabs(x)), std::erf(x), std::sin(x)};
    for (int f = 0; f < kFunctions; ++f) {
      double allowed = (documented_ulps[f] + 1) * double(FLT_EPSILON) * std::fabs(want[f]);
      if (!(std::fabs(got[i][f] - want[f]) <= allowed)) return 1;
    }
  }
  return 0;
}
