#include <fmt/core.h>

#include <optional>
#include <vector>

#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {
namespace {

/// An index of a bag that is not padding.
struct Member {
  std::int64_t row = 0;
  std::optional<Real> sample_weight;
  std::optional<Real> gradient_scale;
};

Real element_of(const Input& weight, const Member& member, std::int64_t column) {
  Real value = weight(member.row, column);
  if (member.gradient_scale) value = scale_gradient(value, *member.gradient_scale);
  return member.sample_weight ? value * *member.sample_weight : value;
}

Real pool(const Input& weight, const std::vector<Member>& bag, std::int64_t column,
          std::string_view mode) {
  if (bag.empty()) return 0;
  if (mode == "max") {
    Real best = element_of(weight, bag.front(), column);
    for (const Member& member : bag) {
      if (const Real value = element_of(weight, member, column); value > best) best = value;
    }
    return best;
  }
  Real sum;
  for (const Member& member : bag) sum += element_of(weight, member, column);
  return mode == "mean" ? sum / std::ssize(bag) : sum;
}

/// -1 if no row is padding.
std::int64_t padding_row(Host& host, std::int64_t rows) {
  if (!host.attrs().has("padding_idx")) return -1;
  const std::int64_t index = host.attrs().integer("padding_idx");
  if (index < -rows || index >= rows) {
    host.reject(fmt::format("padding_idx is {}, and there are {} rows", index, rows));
  }
  return index < 0 ? index + rows : index;
}

void check_indices(Host& host, const Input& indices, std::int64_t rows) {
  for (std::int64_t i = 0; i < indices.size(); ++i) {
    if (const std::int64_t index = indices.integer(i); index < 0 || index >= rows) {
      host.reject(fmt::format("indices[{}] is {}, and there are {} rows", i, index, rows));
    }
  }
}

}  // namespace

void embedding_bag(Host& host) {
  const std::string_view mode = host.attrs().word("mode", {"mean", "sum", "max"});
  const bool closed = host.attrs().flag("include_last_offset", false);
  const bool by_frequency = host.attrs().flag("scale_grad_by_freq", false);
  const Input weight = floating_input(host, "weight", {-1, -1});
  const Input indices = index_input(host, "indices");
  const Input offsets = index_input(host, "offsets");
  std::optional<Input> sample_weights;
  if (host.has_input("per_sample_weights")) {
    sample_weights = matching_input(host, "per_sample_weights", weight, {indices.size()});
  }
  const std::int64_t rows = weight.extent(0);
  const std::int64_t width = weight.extent(1);
  const std::int64_t bags = closed && offsets.size() > 0 ? offsets.size() - 1 : offsets.size();
  const Output y = host.output("y", weight.dtype(), {bags, width});

  const std::int64_t padding = padding_row(host, rows);
  if (sample_weights && mode != "sum") host.reject("per_sample_weights need mode \"sum\"");
  if (by_frequency && mode == "max") host.reject("mode \"max\" cannot scale by frequency");
  check_offsets(host, offsets, indices.size(), closed);
  check_indices(host, indices, rows);
  if (y.size() == 0) return;

  std::vector<std::int64_t> frequency(by_frequency ? rows : 0);
  for (std::int64_t i = 0; by_frequency && i < indices.size(); ++i) ++frequency[indices.integer(i)];

  std::vector<Member> bag;
  for (std::int64_t b = 0; b < bags; ++b) {
    bag.clear();
    const std::int64_t end = b + 1 < offsets.size() ? offsets.integer(b + 1) : indices.size();
    for (std::int64_t i = offsets.integer(b); i < end; ++i) {
      Member member{.row = indices.integer(i)};
      if (sample_weights) member.sample_weight = (*sample_weights)[i];
      if (by_frequency) member.gradient_scale = Real(1) / frequency[member.row];
      if (member.row != padding) bag.push_back(member);
    }
    for (std::int64_t d = 0; d < width; ++d) y(b, d) = pool(weight, bag, d, mode);
  }
}

}  // namespace wf::reference
