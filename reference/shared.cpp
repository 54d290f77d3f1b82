#include "reference/shared.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <string>

namespace wf::reference {
namespace {

void require_shape(const Input& input, std::initializer_list<std::int64_t> shape) {
  const auto fits = [](std::int64_t extent, std::int64_t wanted) {
    return wanted == -1 || extent == wanted;
  };
  if (std::ranges::equal(input.shape(), shape, fits)) return;
  std::string wanted;
  for (const std::int64_t extent : shape) {
    wanted += (wanted.empty() ? "" : ", ") + (extent == -1 ? "any" : std::to_string(extent));
  }
  throw BadCase(fmt::format("input \"{}\" must have shape [{}], not {}", input.name(), wanted,
                            to_string(input.shape())));
}

void require_dtype(const Input& input, bool fits, std::string_view wanted) {
  if (fits) return;
  throw BadCase(
      fmt::format("input \"{}\" must be {}, not {}", input.name(), wanted, name_of(input.dtype())));
}

}  // namespace

Input floating_input(Host& host, std::string_view name) {
  const Input input = host.input(name);
  require_dtype(input, is_floating(input.dtype()), "floating");
  return input;
}

Input floating_input(Host& host, std::string_view name, std::initializer_list<std::int64_t> shape) {
  const Input input = floating_input(host, name);
  require_shape(input, shape);
  return input;
}

Input matching_input(Host& host, std::string_view name, const Input& like,
                     std::initializer_list<std::int64_t> shape) {
  const Input input = host.input(name);
  require_dtype(input, input.dtype() == like.dtype(), name_of(like.dtype()));
  require_shape(input, shape);
  return input;
}

Input index_input(Host& host, std::string_view name, std::int64_t length) {
  const Input input = host.input(name);
  require_dtype(input, input.dtype() == int32 || input.dtype() == int64, "int32 or int64");
  require_shape(input, {length});
  return input;
}

std::vector<Input> numbered_inputs(Host& host) {
  std::vector<Input> inputs{host.input("x0")};
  const DType dtype = inputs.front().dtype();
  for (std::string name = "x1"; host.has_input(name); name = "x" + std::to_string(inputs.size())) {
    inputs.push_back(host.input(name));
    require_dtype(inputs.back(), inputs.back().dtype() == dtype, name_of(dtype));
  }
  return inputs;
}

int axis_of(Host& host, std::int64_t dim, int rank) {
  if (dim < -rank || dim >= rank) {
    host.reject(fmt::format("dim {} is not from {} to {}", dim, -rank, rank - 1));
  }
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

void check_offsets(Host& host, const Input& offsets, std::int64_t total, bool closed) {
  const std::string& name = offsets.name();
  if (closed && offsets.size() == 0) host.reject(fmt::format("{} is empty", name));
  std::int64_t previous = 0;
  for (std::int64_t i = 0; i < offsets.size(); ++i) {
    const std::int64_t offset = offsets.integer(i);
    if (i == 0 && offset != 0) host.reject(fmt::format("{}[0] is {}, not 0", name, offset));
    if (offset < previous || offset > total) {
      host.reject(fmt::format("{}[{}] is {}, not from {} to {}", name, i, offset, previous, total));
    }
    previous = offset;
  }
  if (closed && previous != total) {
    host.reject(fmt::format("{} ends at {}, not {}", name, previous, total));
  }
}

Lines::Lines(const Shape& shape, int axis) {
  const std::int64_t elements = element_count(shape);
  if (elements == 0) return;
  if (!shape.empty()) length_ = shape[axis];
  for (std::size_t inner = axis + 1; inner < shape.size(); ++inner) stride_ *= shape[inner];
  count_ = elements / length_;
}

Real peak_of(const Input& x, Line line) {
  double peak = -std::numeric_limits<double>::infinity();
  for (std::int64_t i = 0; i < line.length; ++i) peak = std::max(peak, x[line[i]].value());
  return peak;
}

Real shared_extreme(std::span<const Real> values, Real (*pick)(const Real&, const Real&)) {
  Real extreme = values.front();
  for (const Real& value : values.subspan(1)) extreme = pick(detach(extreme), detach(value));

  // Nothing equals a NaN, so then no share is finite and no gradient is demanded.
  const Real ties = static_cast<double>(std::ranges::count(values, extreme));
  const Real winner = 1 / ties;
  const Real loser = 0 / ties;
  Real shares;
  for (const Real& value : values)
    shares += scale_gradient(value, value == extreme ? winner : loser);
  return with_gradient_of(extreme, shares);
}

void interleave(const std::vector<Input>& inputs, std::int64_t outer, const Output& y) {
  if (y.size() == 0) return;
  std::int64_t next = 0;
  for (std::int64_t row = 0; row < outer; ++row) {
    for (const Input& x : inputs) {
      const std::int64_t part = x.size() / outer;
      y.copy(next, x, row * part, part);
      next += part;
    }
  }
}

}  // namespace wf::reference
