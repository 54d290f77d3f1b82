#include "simulator/ptx/type.hpp"

#include <array>
#include <cstddef>

namespace wf::sim::ptx {
namespace {

struct Row {
  std::string_view name;
  unsigned size;
};

/// In the order of `Type`.
constexpr auto rows = std::to_array<Row>({
    {"pred", 1},   {"b8", 1},     {"b16", 2},    {"b32", 4},    {"b64", 8},     {"b128", 16},
    {"u8", 1},     {"u16", 2},    {"u32", 4},    {"u64", 8},    {"s8", 1},      {"s16", 2},
    {"s32", 4},    {"s64", 8},    {"f16", 2},    {"bf16", 2},   {"f32", 4},     {"f64", 8},
    {"f16x2", 4},  {"bf16x2", 4}, {"u16x2", 4},  {"s16x2", 4},  {"tf32", 4},    {"e4m3x2", 2},
    {"e5m2x2", 2}, {"e2m1x2", 1}, {"e2m3x2", 2}, {"e3m2x2", 2}, {"ue8m0x2", 2},
});
static_assert(rows.size() == static_cast<std::size_t>(Type::ue8m0x2) + 1);

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

std::string_view name_of(Type type) { return rows[static_cast<std::size_t>(type)].name; }

unsigned size_of(Type type) { return rows[static_cast<std::size_t>(type)].size; }

}  // namespace wf::sim::ptx
