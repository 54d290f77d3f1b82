// expect: clean
// A guarded three-dimensional grid reads __constant__ and __device__ variables set by the host.
#include <cuda_runtime.h>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

__constant__ int weights[3];
__device__ int bias;
__device__ int visited = 1000;

__global__ void fill_volume(int* out, int3 size) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= size.x || y >= size.y || z >= size.z) return;
  out[(z * size.y + y) * size.x + x] = bias + weights[0] * x + weights[1] * y + weights[2] * z;
  atomicAdd(&visited, 1);
}

int main() {
  const int nx = 7, ny = 8, nz = 5, host_weights[3] = {1, 10, 100}, host_bias = -4;
  int got[nz][ny][nx], count = 0, *out;
  CHECK(cudaMalloc(&out, sizeof got));
  CHECK(cudaMemcpyToSymbol(weights, host_weights, sizeof host_weights));
  CHECK(cudaMemcpyToSymbol(bias, &host_bias, sizeof host_bias));
  fill_volume<<<dim3(2, 3, 3), dim3(4, 3, 2)>>>(out, make_int3(nx, ny, nz));
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpyFromSymbol(&count, visited, sizeof count));
  for (int z = 0; z < nz; ++z)
    for (int y = 0; y < ny; ++y)
      for (int x = 0; x < nx; ++x)
        if (got[z][y][x] != host_bias + x + 10 * y + 100 * z) return 1;
  return count != 1000 + nx * ny * nz;
}
