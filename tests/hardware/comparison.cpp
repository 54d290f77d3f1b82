#include "tests/hardware/comparison.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <span>

#include "tests/hardware/recorder/edge_operands.hpp"

namespace wf::recorder {
namespace {

using Sources = std::span<const std::uint64_t>;

double value_of(std::string_view type, std::uint64_t bits) {
  if (type == "f64") return std::bit_cast<double>(bits);
  if (type.starts_with("f16")) return std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits));
  return std::bit_cast<float>(
      static_cast<std::uint32_t>(type.starts_with("bf") ? bits << 16 : bits));
}

struct Error {
  double relative = 0;
  double absolute = 0;
};

/// The most that the manual lets an approximate form differ from the exact result.
Error documented_error(const Form& form, Sources sources) {
  const std::string_view name = form.name;
  const bool is_bfloat = form.result.starts_with("bf");
  // The manual gives no figure for these. The `.ftz` ones keep only 20 bits.
  if (form.result == "f64") return {name.ends_with(".ftz.f64") ? 0x1p-18 : 0x1p-52};
  if (!form.result.starts_with("f32")) {
    if (name.starts_with("ex2")) return {std::exp2(is_bfloat ? -7 : -9.9)};
    return {0, std::exp2(is_bfloat ? -8 : -10.987)};
  }
  const double a = value_of("f32", sources[0]);
  if (name.starts_with("sin") || name.starts_with("cos")) {
    const double turns = std::abs(a) / (2 * std::numbers::pi);
    return {0, turns <= 1 ? std::exp2(-20.5) : turns <= 50 ? std::exp2(-14.7) : 2};
  }
  if (name.starts_with("lg2")) return a > 0.5 && a < 2 ? Error{0, 0x1p-22} : Error{0x1p-22};
  if (name.starts_with("tanh")) return {0x1p-11};
  if (name.starts_with("rsqrt")) return {std::exp2(-22.9)};
  const double ulps = name.starts_with("rcp") || name.starts_with("sqrt") ? 1 : 2;
  return {ulps * 0x1p-23, ulps * 0x1p-149};
}

/// The simulator's own result is within one unit in the last place of the exact one.
Error last_place(std::string_view type) {
  if (type == "f64") return {0x1p-52, 0x1p-1074};
  if (type == "f32") return {0x1p-23, 0x1p-149};
  return type.starts_with("bf") ? Error{0x1p-7, 0x1p-133} : Error{0x1p-10, 0x1p-24};
}

bool is_approximate(const Form& form) {
  return form.name.find(".approx") != std::string::npos || form.name.starts_with("div.full");
}

bool is_float(std::string_view type) { return type.starts_with('f') || type.starts_with("bf"); }

bool has_unspecified_nan(const Form& form) {
  return is_float(form.result) &&
         (form.name.starts_with("abs") || form.name.starts_with("neg") ||
          form.name == "cvt.f32.bf16" || form.name.find("f64") != std::string::npos);
}

bool is_unspecified(const Form& form, Sources sources) {
  const std::string_view name = form.name;
  if (name.starts_with("fns")) return sources[1] > 31;
  if (name.starts_with("div.approx")) {
    return std::fpclassify(static_cast<float>(value_of("f32", sources[1]))) == FP_SUBNORMAL;
  }
  const bool divides = name.starts_with("div") || name.starts_with("rem");
  return divides && !is_float(form.result) && sources[1] == 0;
}

bool values_agree(const Form& form, Sources sources, std::uint64_t device,
                  std::uint64_t simulator) {
  if (device == simulator) return true;
  const double x = value_of(form.result, device);
  const double y = value_of(form.result, simulator);
  if (std::isnan(x) && std::isnan(y)) return is_approximate(form) || has_unspecified_nan(form);
  if (!is_approximate(form) || !std::isfinite(x) || !std::isfinite(y)) return false;
  const Error theirs = documented_error(form, sources);
  const Error ours = last_place(form.result);
  return std::abs(x - y) <=
         (theirs.relative + ours.relative) * std::abs(y) + theirs.absolute + ours.absolute;
}

bool agree(const Form& form, Sources sources, std::uint64_t device, std::uint64_t simulator) {
  if (is_unspecified(form, sources)) return true;
  if (form.result == "tf32") return device >> 13 == simulator >> 13;
  if (!is_float(form.result)) return device == simulator;
  if (!form.result.ends_with("x2")) return values_agree(form, sources, device, simulator);
  return values_agree(form, sources, device & 0xFFFF, simulator & 0xFFFF) &&
         values_agree(form, sources, device >> 16, simulator >> 16);
}

/// Empty if every case agrees.
std::string describe_difference(const Form& form, Sources device, Sources simulator) {
  const std::vector<std::uint64_t> operands = edge_operands(form);
  std::string first;
  std::size_t count = 0;
  for (std::size_t i = 0; i < cases_per_form; ++i) {
    const Sources sources =
        std::span(operands).subspan(i * form.sources.size(), form.sources.size());
    if (agree(form, sources, device[i], simulator[i]) || count++ > 0) continue;
    first = form.name + " of";
    for (const std::uint64_t source : sources) first += fmt::format(" {:#x}", source);
    first += fmt::format(": device {:#x}, simulator {:#x}", device[i], simulator[i]);
  }
  return count == 0 ? "" : fmt::format("{} ({} of {} differ)", first, count, cases_per_form);
}

}  // namespace

std::vector<std::string> differences(const Recording& device, const Recording& simulator) {
  std::vector<std::string> lines;
  for (const auto& [name, results] : device.results) {
    const auto simulated = simulator.results.find(name);
    std::string line = simulated == simulator.results.end()
                           ? name + ": the simulator gave no result"
                           : describe_difference(form_named(name), results, simulated->second);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace wf::recorder
