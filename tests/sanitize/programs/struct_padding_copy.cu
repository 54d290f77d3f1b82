// expect: clean
// Never-written padding travels with whole-struct copies on the device, but only fields are used.
#include <cuda_runtime.h>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

struct alignas(16) Item {
  char tag;
  int id;
  double weight;
};
struct Recipe {
  char tag;
  double scale;
  short first_id;
};

__global__ void build(Item* items, Recipe recipe) {
  int t = threadIdx.x;
  items[t].tag = recipe.tag + t;
  items[t].id = recipe.first_id + t;
  items[t].weight = recipe.scale * t;
}

__global__ void reverse(const Item* in, Item* out) {
  static_assert(sizeof(Item) == sizeof(uint4));
  reinterpret_cast<uint4*>(out)[blockDim.x - 1 - threadIdx.x] =
      reinterpret_cast<const uint4*>(in)[threadIdx.x];
}

__global__ void score(const Item* items, double* out) {
  Item item = items[threadIdx.x];
  out[threadIdx.x] = item.tag + item.id * item.weight;
}

int main() {
  const int n = 12;
  Item *built, *reversed;
  double got[n], *out;
  CHECK(cudaMalloc(&built, n * sizeof(Item)));
  CHECK(cudaMalloc(&reversed, n * sizeof(Item)));
  CHECK(cudaMalloc(&out, sizeof got));
  build<<<1, n>>>(built, Recipe{10, 0.25, -300});
  reverse<<<1, n>>>(built, reversed);
  CHECK(cudaMemcpy(built, reversed, n * sizeof(Item), cudaMemcpyDeviceToDevice));
  score<<<1, n>>>(built, out);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
  for (int t = 0; t < n; ++t)
    if (got[n - 1 - t] != 10 + t + (t - 300) * (0.25 * t)) return 1;
  return 0;
}
