// For sm_80: all four warps fill stages by cp.async, and multiply by ldmatrix and mma.
#include "kernels/matmul/tile.cuh"

namespace wf::kernels::matmul {
namespace {

constexpr int piece_elements = 8;
constexpr int row_pieces = tile_depth / piece_elements;

__device__ std::uint32_t piece_address(const std::uint16_t* tile, int row, int piece) {
  return shared_address(tile + row * tile_depth + (piece ^ row % 8) * piece_elements);
}

/// What lies outside the matrix becomes zero.
__device__ void copy_tile(std::uint16_t* tile, int rows, const Matrix& from, int top, int left) {
  for (int first = 0; first < rows * row_pieces; first += summing_threads) {
    const int i = first + threadIdx.x;
    const int row = top + i / row_pieces;
    const int column = left + i % row_pieces * piece_elements;
    const bool is_inside = row < from.rows && column < from.columns;
    const int elements =
        is_inside ? min(static_cast<int>(from.columns) - column, piece_elements) : 0;
    const void* source = is_inside ? &from.at<std::uint16_t>(row, column) : from.data;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                     piece_address(tile, i / row_pieces, i % row_pieces)),
                 "l"(__cvta_generic_to_global(source)), "r"(2 * elements)
                 : "memory");
  }
}

/// 16 rows by 16: the upper and the lower half of the left piece, and then those of the right one.
__device__ void load_fragments(std::uint32_t (&words)[4], const std::uint16_t* tile, int top,
                               int step) {
  const int lane = threadIdx.x % warp_size;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(piece_address(tile, top + lane % 16, 2 * step + lane / 16))
               : "memory");
}

template <class T>
__device__ void mma(float* d, const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1) {
#define WARPFUZZ_MMA(type)                                              \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type            \
      ".f32 "                                                           \
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                  \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  // NOLINTNEXTLINE(bugprone-branch-clone): the instructions differ
  if constexpr (std::is_same_v<T, __half>) {
    WARPFUZZ_MMA("f16");
  } else {
    WARPFUZZ_MMA("bf16");
  }
#undef WARPFUZZ_MMA
}

template <class T>
__global__ void __launch_bounds__(summing_threads)
    matmul_mma_kernel(Matrix a, Matrix b, Matrix y, int count) {
  __shared__ Stage stages[stage_count];
  const int2 origin = tile_origin(y);
  const auto fill = [&](int k) {
    if (k < count) {
      copy_tile(stages[k % stage_count].a, tile_rows, a, origin.x, k * tile_depth);
      copy_tile(stages[k % stage_count].b, tile_columns, b, origin.y, k * tile_depth);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  };
  for (int k = 0; k < stage_count - 1; ++k) fill(k);

  float sums[thread_sums] = {};
  for (int k = 0; k < count; ++k) {
    asm volatile("cp.async.wait_group %0;" ::"n"(stage_count - 2) : "memory");
    // Stage k has landed for all, and all have read the one before, which is filled next.
    __syncthreads();
    fill(k + stage_count - 1);
    const Stage& stage = stages[k % stage_count];
    for (int step = 0; step < tile_depth / step_depth; ++step) {
      std::uint32_t left[4];
      load_fragments(left, stage.a, threadIdx.x / warp_size * 16, step);
#pragma unroll
      for (int column = 0; column < tile_columns; column += 16) {
        std::uint32_t right[4];
        load_fragments(right, stage.b, column, step);
        mma<T>(sums + column / 2, left, right[0], right[2]);
        mma<T>(sums + column / 2 + 4, left, right[1], right[3]);
      }
    }
  }
  store_tile<T>(y, sums);
}

}  // namespace

cudaError_t multiply_by_mma(const Product& product, cudaStream_t stream) {
  const auto& [dtype, a, b, y] = product;
  const auto kernel =
      dtype == DType::float16 ? matmul_mma_kernel<__half> : matmul_mma_kernel<__nv_bfloat16>;
  kernel<<<tile_count(y), summing_threads, 0, stream>>>(a, b, y, ceil_div(a.columns, tile_depth));
  return cudaGetLastError();
}

}  // namespace wf::kernels::matmul
