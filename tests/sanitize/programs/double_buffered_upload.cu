// expect: clean
// The host refills each half of a pinned buffer once its upload is done, lets the device overwrite
// what an upload has read, and raises a flag that a running kernel watches.
#include <cuda_runtime.h>

__global__ void negate_until_stopped(int* data, int n, const volatile int* stop) {
  for (int i = 0; i < n && !*stop; ++i) data[i] = -data[i];
}

int main() {
  const int chunk = 15, chunks = 4, bytes = chunk * sizeof(int);
  int *staging, *stop, *data;
  cudaMallocHost(&staging, 2 * bytes);
  cudaMallocHost(&stop, sizeof(int));
  cudaMalloc(&data, chunks * bytes);
  cudaEvent_t uploaded[2];
  for (cudaEvent_t& event : uploaded) cudaEventCreate(&event);
  for (int c = 0; c < chunks; ++c) {
    int* half = staging + c % 2 * chunk;
    cudaEventSynchronize(uploaded[c % 2]);
    for (int i = 0; i < chunk; ++i) half[i] = c * chunk + i;
    cudaMemcpyAsync(data + c * chunk, half, bytes, cudaMemcpyDefault);
    cudaEventRecord(uploaded[c % 2]);
  }
  cudaMemcpyAsync(staging, data, 2 * bytes, cudaMemcpyDefault);

  *stop = 0;
  negate_until_stopped<<<1, 1>>>(data, chunks * chunk, stop);
  *static_cast<volatile int*>(stop) = 1;
  cudaDeviceSynchronize();
  const bool is_right = staging[0] == 0 && staging[2 * chunk - 1] == 2 * chunk - 1;
  return cudaFreeHost(staging) || !is_right;
}
