#include <algorithm>

#include "fuzz/generators/ragged.hpp"
#include "warpfuzz/operators.hpp"

namespace wf::generators {

Case varlen_attention(Draw& draw) {
  const bool invalid = draw.invalid();
  const DType dtype = draw.dtype();
  const DType offset_type = draw.dtype({int64, int32});
  Case test;
  test.attr("causal", draw.chance());
  const bool scaled = draw.chance(60);
  const double scale = draw.one_of({1.0, 0.25, 0.125, 0.3, 1e-3, 16.0, -0.5, 0.0});
  if (scaled) test.attr("scale", scale);

  // The work is the product of these four, which is the cost that Draw assumes.
  const Domain& domain = draw.domain();
  const std::int64_t width =
      draw.width({.max = limit_within(domain.extents, limit_within(domain.width, 512))});
  const std::int64_t keys = draw.extent();
  const std::int64_t queries = draw.extent();
  const std::int64_t heads = draw.extent({.max = limit_within(domain.extents, 16)});
  // Many sequences leave few queries with any key.
  const std::int64_t most_sequences =
      draw.chance(20) ? Extent{}.max : limit_within(domain.extents, 3);
  const std::int64_t sequences =
      draw.extent({.min = queries + keys > 0 ? 1 : 0, .max = most_sequences, .cost = 1});

  // Self-attention passes one list of offsets twice.
  const bool self = draw.chance(20);
  const std::int64_t key_count = self ? std::min(queries, keys) : keys;
  const std::int64_t query_count = self ? key_count : queries;
  test.input("q", draw.tensor(dtype, {query_count, heads, width}), differentiable);
  test.input("k", draw.tensor(dtype, {key_count, heads, width}), differentiable);
  test.input("v", draw.tensor(dtype, {key_count, heads, width}), differentiable);
  Tensor q_offsets = draw.offsets(offset_type, sequences, query_count);
  Tensor k_offsets = draw.offsets(offset_type, sequences, key_count);
  if (self) k_offsets = q_offsets;

  if (invalid) {
    const bool of_keys = draw.chance();
    Tensor& spoilt = of_keys ? k_offsets : q_offsets;
    spoilt = with_bad_offset(draw, spoilt, of_keys ? key_count : query_count);
    // Lists of different lengths would be malformed, not invalid.
    if (spoilt.size() == 0) (of_keys ? q_offsets : k_offsets) = spoilt;
  }
  test.input("q_offsets", std::move(q_offsets)).input("k_offsets", std::move(k_offsets));
  return test;
}

}  // namespace wf::generators
