// expect: clean
// Lanes pass the kept values through shared memory with __syncwarp on both sides of the read.
#include <cuda_runtime.h>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

__global__ void keep_positive(const int* in, int* out, int* count, int n) {
  __shared__ int staged[32];
  int lane = threadIdx.x, total = 0;
  for (int base = 0; base < n; base += 32) {
    int value = base + lane < n ? in[base + lane] : 0;
    unsigned kept = __ballot_sync(0xffffffff, value > 0);
    if (value > 0) staged[__popc(kept & ((1u << lane) - 1))] = value;
    __syncwarp();
    if (lane < __popc(kept)) out[total + lane] = staged[lane];
    __syncwarp();
    total += __popc(kept);
  }
  if (lane == 0) *count = total;
}

int main() {
  const int n = 77;
  int host[n], want[n], got[n], want_count = 0, got_count = 0, *in, *out, *count;
  for (int i = 0; i < n; ++i) {
    host[i] = i * 37 % 23 - 11;
    if (host[i] > 0) want[want_count++] = host[i];
  }
  CHECK(cudaMalloc(&in, sizeof host));
  CHECK(cudaMalloc(&out, sizeof got));
  CHECK(cudaMalloc(&count, sizeof(int)));
  CHECK(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice));
  keep_positive<<<1, 32>>>(in, out, count, n);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(&got_count, count, sizeof(int), cudaMemcpyDeviceToHost));
  if (got_count != want_count) return 1;
  CHECK(cudaMemcpy(got, out, got_count * sizeof(int), cudaMemcpyDeviceToHost));
  for (int i = 0; i < got_count; ++i)
    if (got[i] != want[i]) return 1;
  return 0;
}
