// What fuzzing cannot see in the row operators: how much memory they move, and that they refuse
// operands which the harness never makes.
#include "kernels/cross_entropy.hpp"
#include "kernels/l2_normalize.hpp"
#include "kernels/layer_norm.hpp"
#include "kernels/p_norm.hpp"
#include "kernels/rms_norm.hpp"
#include "kernels/softmax.hpp"
#include "tests/kernels/launchers.hpp"

namespace wf::kernels {
namespace {

using RowLaunchers = Launchers;

struct Stream {
  const char* name;
  DType dtype;
  std::int64_t rows;
  std::int64_t width;
};

class RowTraffic : public RowLaunchers, public testing::WithParamInterface<Stream> {
 protected:
  /// The simulator has no cache, so it counts a parameter's bytes each time that a row reads them.
  /// Those `cached` readings are left out.
  void expect_lean(const char* pass, cudaError_t launched, int passes, double cached = 0) {
    const double ratio = traffic(launched, x_, passes) - cached / passes;
    RecordProperty(pass, testing::PrintToString(ratio));
    EXPECT_GE(ratio, 1) << pass;
    // With parameters, packs cannot follow each row's alignment, and accesses straddle sectors.
    const bool straddles = cached > 0 && shape_[1] * size_of(dtype_) % 16 != 0;
    EXPECT_LE(ratio, straddles ? 1.4 : 1.25) << pass;
  }

  const DType dtype_ = GetParam().dtype;
  const Shape shape_{GetParam().rows, GetParam().width};
  const View x_ = zeros(shape_, dtype_);
  const View y_ = zeros(shape_, dtype_);
  const View dx_ = zeros(shape_, dtype_);
  const View per_row_ = zeros({shape_[0]}, dtype_);
  const View weight_ = zeros({shape_[1]}, dtype_);
};

TEST_P(RowTraffic, L2Normalize) {
  expect_lean("forward", l2_normalize_forward({}, x_, y_, nullptr), 2);
  expect_lean("backward", l2_normalize_backward({}, x_, y_, dx_, nullptr), 3);
}

TEST_P(RowTraffic, PNorm) {
  // Backward would not read a row whose norm is 0.
  ASSERT_EQ(cudaMemset(x_.data, 0x3c, x_.size() * size_of(dtype_)), cudaSuccess);
  const PNorm options{.dim = 1};
  void* const state = zeroed_bytes(p_norm_state_bytes(options, x_, per_row_));
  expect_lean("forward", p_norm_forward(options, x_, per_row_, state, nullptr), 1);
  expect_lean("backward", p_norm_backward(options, x_, state, per_row_, dx_, nullptr), 2);
}

TEST_P(RowTraffic, Softmax) {
  void* const state = zeroed_bytes(softmax_state_bytes({}, x_));
  expect_lean("forward", softmax_forward({}, x_, y_, state, nullptr), 2);
  expect_lean("backward", softmax_backward({}, x_, state, y_, dx_, nullptr), 3);
}

TEST_P(RowTraffic, CrossEntropy) {
  const View labels = zeros({shape_[0]}, DType::int64);
  const View loss = zeros({}, dtype_);
  void* const state = zeroed_bytes(cross_entropy_state_bytes(x_));
  int* const status = static_cast<int*>(zeroed_bytes(sizeof(int)));
  expect_lean("forward", cross_entropy_forward({}, x_, labels, loss, state, status, nullptr), 1);
  expect_lean("backward", cross_entropy_backward({}, x_, labels, state, loss, dx_, nullptr), 2);
}

TEST_P(RowTraffic, LayerNorm) {
  void* const state = zeroed_bytes(layer_norm_state_bytes(x_));
  void* const workspace = zeroed_bytes(layer_norm_workspace_bytes(x_));
  const View dweight = zeros({shape_[1]}, dtype_);
  const View dbias = zeros({shape_[1]}, dtype_);
  expect_lean("forward", layer_norm_forward(1e-5, x_, weight_, weight_, y_, state, nullptr), 2, 2);
  expect_lean("backward",
              layer_norm_backward(x_, weight_, state, y_, dx_, dweight, dbias, workspace, nullptr),
              3, 2);
}

TEST_P(RowTraffic, RmsNorm) {
  void* const state = zeroed_bytes(rms_norm_state_bytes(x_));
  void* const workspace = zeroed_bytes(rms_norm_workspace_bytes(x_));
  const View dweight = zeros({shape_[1]}, dtype_);
  expect_lean("forward", rms_norm_forward(1e-5, x_, weight_, y_, state, nullptr), 2, 1);
  expect_lean("backward",
              rms_norm_backward(x_, weight_, state, y_, dx_, dweight, workspace, nullptr), 3, 2);
}

INSTANTIATE_TEST_SUITE_P(Contiguous, RowTraffic,
                         testing::Values(Stream{"short", DType::float32, 256, 256},
                                         Stream{"long", DType::float16, 128, 2048},
                                         Stream{"odd", DType::float32, 64, 1001}),
                         [](const auto& info) { return info.param.name; });

TEST_F(RowLaunchers, RefuseOperandsThatDoNotMatch) {
  const View x = zeros({2, 3});
  const View weight = zeros({3});
  const View labels = zeros({2}, DType::int64);
  const View loss = zeros({});
  for (const View& bad : {zeros({3, 2}), zeros({2, 3}, DType::float16), zeros({4})}) {
    for (const cudaError_t result : {
             l2_normalize_forward({}, x, bad, nullptr),
             l2_normalize_backward({}, x, bad, x, nullptr),
             l2_normalize_backward({}, x, x, bad, nullptr),
             p_norm_forward({.dim = 0}, x, bad, nullptr, nullptr),
             p_norm_backward({.dim = 0}, x, nullptr, bad, x, nullptr),
             p_norm_backward({.dim = 0}, x, nullptr, weight, bad, nullptr),
             softmax_forward({}, x, bad, nullptr, nullptr),
             softmax_backward({}, x, nullptr, bad, x, nullptr),
             softmax_backward({}, x, nullptr, x, bad, nullptr),
             layer_norm_forward(0, x, weight, bad, x, nullptr, nullptr),
             layer_norm_backward(x, weight, nullptr, x, x, weight, bad, nullptr, nullptr),
             rms_norm_forward(0, x, weight, bad, nullptr, nullptr),
             rms_norm_backward(x, bad, nullptr, x, x, weight, nullptr, nullptr),
             rms_norm_backward(x, weight, nullptr, x, bad, weight, nullptr, nullptr),
             cross_entropy_forward({}, x, bad, loss, nullptr, nullptr, nullptr),
             cross_entropy_forward({}, x, labels, bad, nullptr, nullptr, nullptr),
             cross_entropy_backward({}, x, labels, nullptr, loss, bad, nullptr),
         }) {
      EXPECT_EQ(result, cudaErrorInvalidValue);
    }
  }
}

TEST_F(RowLaunchers, RefuseIntegers) {
  const View x = zeros({2, 3}, DType::int32);
  const View weight = zeros({3}, DType::int32);
  EXPECT_EQ(l2_normalize_forward({}, x, x, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(p_norm_forward({.dim = 0}, x, weight, nullptr, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(softmax_forward({}, x, x, nullptr, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(rms_norm_forward(0, x, weight, x, nullptr, nullptr), cudaErrorInvalidValue);
}

}  // namespace
}  // namespace wf::kernels
