#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {
namespace {

/// One head of one query, as the flat index of its vector, and those of the keys that it sees.
struct Query {
  std::int64_t first = 0;
  Line keys;
};

struct Attention {
  explicit Attention(Host& host)
      : causal(host.attrs().flag("causal", false)),
        q(floating_input(host, "q", {-1, -1, -1})),
        heads(q.extent(1)),
        width(q.extent(2)),
        k(matching_input(host, "k", q, {-1, heads, width})),
        v(matching_input(host, "v", q, {k.extent(0), heads, width})),
        q_offsets(index_input(host, "q_offsets")),
        k_offsets(index_input(host, "k_offsets", q_offsets.size())),
        scale(host.attrs().real("scale", 1 / std::sqrt(static_cast<double>(width)))) {}

  /// Those that see at least one key.
  [[nodiscard]] std::vector<Query> queries() const {
    std::vector<Query> all;
    for (std::int64_t b = 0; q.size() > 0 && b + 1 < q_offsets.size(); ++b) {
      const std::int64_t q_end = q_offsets.integer(b + 1);
      const std::int64_t k_begin = k_offsets.integer(b);
      for (std::int64_t i = q_offsets.integer(b); i < q_end; ++i) {
        const std::int64_t seen = k_offsets.integer(b + 1) - k_begin - (causal ? q_end - 1 - i : 0);
        for (std::int64_t h = 0; seen > 0 && h < heads; ++h) {
          all.push_back({q.index({i, h, 0}), {k.index({k_begin, h, 0}), heads * width, seen}});
        }
      }
    }
    return all;
  }

  [[nodiscard]] Real dot(const Input& a, std::int64_t a_first, const Input& b,
                         std::int64_t b_first) const {
    Real sum;
    for (std::int64_t d = 0; d < width; ++d) sum += a[a_first + d] * b[b_first + d];
    return sum;
  }

  /// Sets `weights` to the softmax of the query's scores.
  void weigh(const Query& query, std::vector<Real>& weights) const {
    weights.resize(query.keys.length);
    Real peak = -std::numeric_limits<double>::infinity();
    for (std::int64_t j = 0; j < query.keys.length; ++j) {
      weights[j] = dot(q, query.first, k, query.keys[j]) * scale;
      peak = max(peak, detach(weights[j]));
    }
    Real total;
    for (Real& weight : weights) {
      weight = exp(weight - peak);
      total += weight;
    }
    for (Real& weight : weights) weight /= total;
  }

  bool causal;
  Input q;
  std::int64_t heads;
  std::int64_t width;
  Input k;
  Input v;
  Input q_offsets;
  Input k_offsets;
  Real scale;
};

}  // namespace

void varlen_attention(Host& host) {
  const Attention in(host);
  const Output y = host.output("y", in.q.dtype(), in.q.shape());
  check_offsets(host, in.q_offsets, in.q.extent(0));
  check_offsets(host, in.k_offsets, in.k.extent(0));

  y.fill(0);
  std::vector<Real> weights;
  for (const Query& query : in.queries()) {
    in.weigh(query, weights);
    // A kernel may add up values before it normalizes, so the sum is taken at that greater scale.
    const Real count = query.keys.length;
    for (Real& weight : weights) weight *= count;
    for (std::int64_t d = 0; d < in.width; ++d) {
      Real sum;
      for (std::int64_t j = 0; j < query.keys.length; ++j) {
        sum += weights[j] * in.v[query.keys[j] + d];
      }
      y[query.first + d] = sum / count;
    }
  }
}

void varlen_attention_backward(Host& host) {
  const Attention in(host);
  const Input y = host.stored("y");
  const Input dy = host.grad_output("y");
  const Output dq = host.grad_input("q");
  const Output dk = host.grad_input("k");

  std::vector<Real> weights;
  for (const Query& query : in.queries()) {
    in.weigh(query, weights);
    const Real along = in.dot(dy, query.first, y, query.first);
    for (std::int64_t j = 0; j < query.keys.length; ++j) {
      const std::int64_t key = query.keys[j];
      const Real dscore = weights[j] * (in.dot(dy, query.first, in.v, key) - along) * in.scale;
      for (std::int64_t d = 0; d < in.width; ++d) {
        dq[query.first + d] += dscore * in.k[key + d];
        dk[key + d] += dscore * in.q[query.first + d];
      }
    }
  }
}

}  // namespace wf::reference
