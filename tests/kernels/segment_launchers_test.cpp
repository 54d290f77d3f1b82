// What fuzzing cannot see in the operators over segments and in cat: how much memory they move, and
// that they refuse operands which the harness never makes.

#include "kernels/embedding_bag.hpp"
#include "kernels/segment_reduce.hpp"
#include "kernels/stack.hpp"
#include "kernels/varlen_attention.hpp"
#include "tests/kernels/launchers.hpp"

namespace wf::kernels {
namespace {

class SegmentLaunchers : public Launchers {
 protected:
  /// The int64 list 0, step, 2 step, ...
  View ramp(std::int64_t count, std::int64_t step) {
    std::vector<std::int64_t> values(count);
    for (std::int64_t i = 0; i < count; ++i) values[i] = i * step;
    const View list = zeros({count}, DType::int64);
    upload(list, values);
    return list;
  }

  template <class T>
  static void upload(const View& view, const std::vector<T>& values) {
    EXPECT_EQ(cudaMemcpy(view.data, values.data(), view.size() * size_of(view.dtype),
                         cudaMemcpyHostToDevice),
              cudaSuccess);
  }

  int* const status_ = static_cast<int*>(zeroed_bytes(sizeof(int)));
};

struct Stream {
  const char* name;
  DType dtype;
  std::int64_t length;
  std::int64_t width;
};

/// Eight segments of equal length.
class SegmentTraffic : public SegmentLaunchers, public testing::WithParamInterface<Stream> {
 protected:
  static constexpr std::int64_t segments = 8;

  /// The pass must move `rows` tensors like x and `results` like y.
  void expect_lean(const char* pass, cudaError_t launched, int rows, int results) {
    const double ratio = traffic(launched, x_, 1) / (rows + 1.0 * results / length_);
    RecordProperty(pass, testing::PrintToString(ratio));
    EXPECT_GE(ratio, 1) << pass;
    EXPECT_LE(ratio, most_) << pass;
  }

  double most_ = 1.25;
  const DType dtype_ = GetParam().dtype;
  const std::int64_t length_ = GetParam().length;
  const View x_ = zeros({segments * length_, GetParam().width}, dtype_);
  const View dx_ = zeros({segments * length_, GetParam().width}, dtype_);
  const View y_ = zeros({segments, GetParam().width}, dtype_);
  const View offsets_ = ramp(segments + 1, length_);
};

TEST_P(SegmentTraffic, EmbeddingBag) {
  // A gather pays for its indices on top of the fifth sector that an unaligned row costs.
  if (x_.shape[1] * size_of(dtype_) % 16 != 0) most_ = 1.35;
  const EmbeddingBag op{.weight = x_,
                        .indices = ramp(x_.shape[0], 1),
                        .offsets = offsets_,
                        .mode = BagMode::sum,
                        .include_last_offset = true};
  void* const workspace = zeroed_bytes(embedding_bag_workspace_bytes(op));
  expect_lean("forward", embedding_bag_forward(op, y_, nullptr, status_, nullptr), 1, 1);
  // Each use reads a row of dy.
  expect_lean("backward", embedding_bag_backward(op, y_, nullptr, {dx_}, workspace, nullptr), 2, 0);
}

TEST_P(SegmentTraffic, SegmentSum) {
  const SegmentReduce op{x_, offsets_, SegmentMode::sum};
  expect_lean("forward", segment_reduce_forward(op, y_, status_, nullptr), 1, 1);
  expect_lean("backward", segment_reduce_backward(op, y_, y_, dx_, nullptr), 1, 1);
}

TEST_P(SegmentTraffic, SegmentMax) {
  // One row in each segment is above zero, as ties would take a second sweep.
  const std::size_t row_bytes = x_.shape[1] * size_of(dtype_);
  for (std::int64_t segment = 0; segment < segments; ++segment) {
    ASSERT_EQ(cudaMemset(x_.as<char>() + segment * length_ * row_bytes, 0x3c, row_bytes),
              cudaSuccess);
  }
  const SegmentReduce op{x_, offsets_, SegmentMode::max};
  expect_lean("forward", segment_reduce_forward(op, y_, status_, nullptr), 1, 1);
  expect_lean("backward", segment_reduce_backward(op, y_, y_, dx_, nullptr), 2, 2);
}

TEST_P(SegmentTraffic, Cat) {
  const std::vector parts{x_, dx_};
  const View taller = zeros({2 * x_.shape[0], x_.shape[1]}, dtype_);
  const View wider = zeros({x_.shape[0], 2 * x_.shape[1]}, dtype_);
  expect_lean("forward", cat_forward(parts, 0, taller, nullptr), 4, 0);
  expect_lean("forward_inner", cat_forward(parts, 1, wider, nullptr), 4, 0);
  expect_lean("backward", cat_backward(parts, 1, wider, nullptr), 4, 0);
}

INSTANTIATE_TEST_SUITE_P(Contiguous, SegmentTraffic,
                         testing::Values(Stream{"short", DType::float32, 20, 128},
                                         Stream{"long", DType::float16, 100, 512},
                                         Stream{"odd", DType::float32, 20, 1001}),
                         [](const auto& info) { return info.param.name; });

TEST_F(SegmentLaunchers, RefuseOperandsThatDoNotMatch) {
  const View x = zeros({2, 3});
  const View heads = zeros({2, 1, 3});
  const View list = ramp(3, 1);
  const std::vector parts{zeros({1, 3}), zeros({1, 3})};
  const std::vector rows{zeros({3}), zeros({3})};
  const EmbeddingBag bags{
      .weight = x, .indices = ramp(2, 1), .offsets = ramp(2, 1), .mode = BagMode::sum};
  const VarlenAttention attention{heads, heads, heads, list, list};
  for (const View& bad :
       {zeros({3, 2}), zeros({2, 3}, DType::float16), zeros({4}), zeros({2, 1, 4})}) {
    for (const cudaError_t result : {
             embedding_bag_forward(bags, bad, nullptr, status_, nullptr),
             embedding_bag_forward({x, bad, bags.offsets}, x, nullptr, status_, nullptr),
             embedding_bag_forward({x, bags.indices, bags.offsets, bad, BagMode::sum}, x, nullptr,
                                   status_, nullptr),
             embedding_bag_backward(bags, bad, nullptr, {x}, nullptr, nullptr),
             embedding_bag_backward(bags, x, nullptr, {bad}, nullptr, nullptr),
             embedding_bag_backward(bags, x, nullptr, {x, bad}, nullptr, nullptr),
             segment_reduce_forward({x, list}, bad, status_, nullptr),
             segment_reduce_forward({x, bad}, x, status_, nullptr),
             segment_reduce_backward({x, list}, x, bad, x, nullptr),
             segment_reduce_backward({x, list}, x, x, bad, nullptr),
             cat_forward(parts, 0, bad, nullptr),
             cat_backward(parts, 0, bad, nullptr),
             stack_forward(rows, 0, bad, nullptr),
             varlen_attention_forward(attention, bad, nullptr, status_, nullptr),
             varlen_attention_forward({heads, heads, bad, list, list}, heads, nullptr, status_,
                                      nullptr),
             varlen_attention_forward({heads, heads, heads, list, bad}, heads, nullptr, status_,
                                      nullptr),
             varlen_attention_backward(attention, heads, nullptr, {heads, bad, heads}, nullptr,
                                       nullptr),
         }) {
      EXPECT_EQ(result, cudaErrorInvalidValue);
    }
  }
}

}  // namespace
}  // namespace wf::kernels
