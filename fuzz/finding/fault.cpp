#include "fuzz/finding/fault.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>

namespace wf {
namespace {

/// In the order of sim::FaultKind.
constexpr std::array fault_kinds{Kind::out_of_bounds,  Kind::misaligned,    Kind::uninitialized,
                                 Kind::race,           Kind::sync,          Kind::stream,
                                 Kind::invalid_launch, Kind::device_assert, Kind::hang};
static_assert(fault_kinds.size() == static_cast<std::size_t>(sim::FaultKind::unsupported));

}  // namespace

Finding to_finding(const sim::Fault& fault) {
  return {.kind = fault_kinds.at(static_cast<std::size_t>(fault.kind)),
          .message = fault.message,
          .place = {fault.place.file, fault.place.line},
          .other_place = {fault.other.file, fault.other.line}};
}

sim::Suppression parse_suppression(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const auto* kind = std::ranges::find(fault_kinds, kind_named(name));
  if (kind == fault_kinds.end()) {
    throw std::invalid_argument(fmt::format(
        "cannot suppress \"{}\": expected KIND[:FILE[:LINE]], with a kind of fault such as race",
        text));
  }
  sim::Suppression suppression{.kind = static_cast<sim::FaultKind>(kind - fault_kinds.begin())};
  std::string_view file = text.substr(std::min(name.size() + 1, text.size()));
  const std::size_t colon = file.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && file[colon] == ':') {
    std::from_chars(file.data() + colon + 1, file.data() + file.size(), suppression.place.line);
    file = file.substr(0, colon);
  }
  suppression.place.file = file;
  return suppression;
}

}  // namespace wf
