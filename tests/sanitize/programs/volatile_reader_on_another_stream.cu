// expect: stream
// A volatile pointer lets the host change managed memory under a kernel, but not another stream.
#include <cuda_runtime.h>

__global__ void read_through(const volatile int* in, int* out) { *out = *in; }
__global__ void overwrite(int* in) { *in = 2; }

int main() {
  int *in, *out;
  cudaMallocManaged(&in, sizeof(int));
  cudaMalloc(&out, sizeof(int));
  *in = 1;
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  read_through<<<1, 1, 0, streams[0]>>>(in, out);  // fault
  overwrite<<<1, 1, 0, streams[1]>>>(in);          // fault
  cudaDeviceSynchronize();
  return 0;
}
