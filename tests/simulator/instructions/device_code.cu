// What nvcc makes of the math library, wmma and printf, run through the CUDA runtime API.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>
#include <vector>

#include "tests/simulator/instructions/device_code.hpp"

namespace wf::sim::test {
namespace {

/// A copy of `values` in managed memory.
template <typename T>
class Managed {
 public:
  template <typename Value>
  explicit Managed(const std::vector<Value>& values) : size_(values.size()) {
    cudaMallocManaged(&data_, size_ * sizeof(T));
    for (std::size_t i = 0; i < size_; ++i) data_[i] = static_cast<T>(values[i]);
  }
  ~Managed() { cudaFree(data_); }
  Managed(const Managed&) = delete;
  Managed& operator=(const Managed&) = delete;

  T* data() const { return data_; }
  std::vector<double> read() const {
    cudaDeviceSynchronize();
    return {data_, data_ + size_};
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

template <typename T>
__global__ void math_kernel(MathFunction function, T* values) {
  T& x = values[blockIdx.x * blockDim.x + threadIdx.x];
  switch (function) {
    case MathFunction::exp: x = exp(x); break;
    case MathFunction::expm1: x = expm1(x); break;
    case MathFunction::log: x = log(x); break;
    case MathFunction::log1p: x = log1p(x); break;
    case MathFunction::sin: x = sin(x); break;
    case MathFunction::cos: x = cos(x); break;
    case MathFunction::tan: x = tan(x); break;
    case MathFunction::asin: x = asin(x); break;
    case MathFunction::atan: x = atan(x); break;
    case MathFunction::sinh: x = sinh(x); break;
    case MathFunction::tanh: x = tanh(x); break;
    case MathFunction::erf: x = erf(x); break;
    case MathFunction::cbrt: x = cbrt(x); break;
    case MathFunction::rsqrt: x = rsqrt(x); break;
    case MathFunction::pow_1_7: x = pow(x, T{1.7F}); break;
    case MathFunction::fmod_3: x = fmod(x, T{3}); break;
  }
}

template <typename T>
std::vector<double> run_math(MathFunction function, const std::vector<double>& arguments) {
  const Managed<T> values(arguments);
  math_kernel<<<arguments.size() / 32, 32>>>(function, values.data());
  return values.read();
}

namespace wmma = nvcuda::wmma;

template <int m, int n, int k, typename Tag, typename In, typename Out, typename Layout>
__global__ void tile_kernel(const In* a, const In* b, Out* c, wmma::layout_t c_layout) {
  wmma::fragment<wmma::matrix_a, m, n, k, Tag, Layout> a_part;
  wmma::fragment<wmma::matrix_b, m, n, k, Tag, Layout> b_part;
  wmma::fragment<wmma::accumulator, m, n, k, Out> c_part;
  wmma::load_matrix_sync(a_part, a, tile_stride);
  wmma::load_matrix_sync(b_part, b, tile_stride);
  wmma::load_matrix_sync(c_part, c, tile_stride, c_layout);
  wmma::mma_sync(c_part, a_part, b_part, c_part);
  wmma::store_matrix_sync(c, c_part, tile_stride, c_layout);
}

template <int m, int n, int k, typename In, typename Out, typename Tag = In>
TileProduct tile_product(const char* name) {
  return {name, m, n, k, [](bool row_major, const Values& a, const Values& b, const Values& c) {
            const Managed<In> a_copy(a);
            const Managed<In> b_copy(b);
            const Managed<Out> c_copy(c);
            const auto kernel = row_major ? tile_kernel<m, n, k, Tag, In, Out, wmma::row_major>
                                          : tile_kernel<m, n, k, Tag, In, Out, wmma::col_major>;
            kernel<<<1, 32>>>(a_copy.data(), b_copy.data(), c_copy.data(),
                              row_major ? wmma::mem_row_major : wmma::mem_col_major);
            return c_copy.read();
          }};
}

__global__ void print_kernel(const char* null) {
  const char unterminated[2] = {'o', 'k'};
  const int count = printf("%d %5.2f|%-4s|%c %lld %#x %hhu %%\n", -3, 2.5F, "ab", 'z', 1LL << 40,
                           255, static_cast<unsigned char>(7));
  printf("%d [%*d] %.2s %zu %g %s\n", count, 4, 9, unterminated, sizeof(long long), 1e-7, null);
}

}  // namespace

Values device_math(MathFunction function, bool is_double, const Values& arguments) {
  return is_double ? run_math<double>(function, arguments) : run_math<float>(function, arguments);
}

std::vector<TileProduct> tile_products() {
  return {tile_product<16, 16, 16, half, float>("f16"),
          tile_product<32, 8, 16, half, half>("f16, tall"),
          tile_product<8, 32, 16, __nv_bfloat16, float>("bf16, wide"),
          tile_product<16, 16, 8, float, float, wmma::precision::tf32>("tf32"),
          tile_product<16, 16, 16, signed char, int>("s8"),
          tile_product<8, 8, 4, double, double>("f64")};
}

void device_print() {
  print_kernel<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize();
}

}  // namespace wf::sim::test
