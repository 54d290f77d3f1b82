// Finds a stretch of one random stream that two calls have both used.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <vector>

#include "warpfuzz/host.hpp"

namespace wf {
namespace {

constexpr double margin_bits = 40;

struct Symbol {
  std::uint64_t number = 0;
  std::int64_t count = 0;
};

using Symbols = std::vector<const Symbol*>;

Symbols symbols_of(const Input& result, std::map<double, Symbol>& alphabet) {
  Symbols symbols;
  for (std::int64_t i = 0; i < result.size(); ++i) {
    const double value = is_floating(result.dtype()) ? result[i].value() : result.integer(i);
    const Symbol fresh{alphabet.size() + 1};
    Symbol& symbol =
        alphabet.try_emplace(std::isnan(value) ? INFINITY : value, fresh).first->second;
    ++symbol.count;
    symbols.push_back(&symbol);
  }
  return symbols;
}

/// Calls `visit` with the start, length and hash of the shortest stretch from each element on that
/// holds `bits` of information. A symbol's odds are taken from its share of all `total` elements,
/// which overrates those of a rare one.
template <class Visit>
void each_stretch(const Symbols& symbols, double total, double bits, Visit visit) {
  constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
  constexpr unsigned __int128 base = 0x1f3d5b79a2c4e681;
  // Whole numbers, so that equal stretches have equal sums.
  const auto information = [&](std::size_t i) {
    return static_cast<std::int64_t>(0x1p20 * std::log2(total / symbols[i]->count));
  };
  std::vector<unsigned __int128> hashes{0};
  std::vector<unsigned __int128> powers{1};
  for (const Symbol* symbol : symbols) {
    hashes.push_back((hashes.back() * base + symbol->number) % prime);
    powers.push_back(powers.back() * base % prime);
  }
  const auto wanted = static_cast<std::int64_t>(0x1p20 * bits);
  std::int64_t held = 0;
  for (std::size_t start = 0, end = 0;; held -= information(start++)) {
    while (held < wanted && end < symbols.size()) held += information(end++);
    if (held < wanted) return;
    const auto before = hashes[start] * powers[end - start] % prime;
    visit(start, end - start, static_cast<std::uint64_t>((hashes[end] + prime - before) % prime));
  }
}

}  // namespace

void Host::independent(std::string_view output, std::string_view other) {
  std::map<double, Symbol> alphabet;
  const Symbols first = symbols_of(result(output), alphabet);
  const Symbols second = symbols_of(result(other), alphabet);
  if (first.empty() || second.empty()) return;
  const auto total = static_cast<double>(first.size() + second.size());
  const double bits = margin_bits + 2 * std::log2(total);
  std::unordered_map<std::uint64_t, std::size_t> starts;
  each_stretch(first, total, bits, [&](std::size_t start, std::size_t, std::uint64_t hash) {
    starts.try_emplace(hash, start);
  });
  each_stretch(second, total, bits, [&](std::size_t start, std::size_t length, std::uint64_t hash) {
    const auto found = starts.find(hash);
    if (found == starts.end() || found->second + length > first.size() ||
        !std::equal(&second[start], &second[start] + length, &first[found->second])) {
      return;
    }
    fail(
        fmt::format("random numbers are used twice: {} elements of {} from {} on are those of {} "
                    "from {} on",
                    length, other, start, output, found->second));
  });
}

}  // namespace wf
