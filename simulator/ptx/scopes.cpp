#include "simulator/ptx/scopes.hpp"

#include <utility>

namespace wf::sim::ptx {

void Scopes::open() {
  scopes_.emplace_back().parent = current_;
  current_ = static_cast<Id>(scopes_.size() - 1);
  ++depth_;
}

void Scopes::close() {
  current_ = scopes_[current_].parent;
  --depth_;
}

bool Scopes::declare(std::string_view name, const Binding& binding) {
  return scopes_[current_].names.try_emplace(name, binding).second;
}

bool Scopes::declare_range(std::string_view prefix, std::uint64_t count, const Binding& binding) {
  return scopes_[current_].ranges.try_emplace(prefix, Range{count, binding}).second;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved.
bool Scopes::declare_label(std::string_view name, Operand meaning) {
  return scopes_[current_].labels.try_emplace(name, std::move(meaning)).second;
}

Binding* Scopes::find_in(Scope& scope, std::string_view name) {
  if (const auto named = scope.names.find(name); named != scope.names.end()) return &named->second;
  // A prefix may itself end in digits, so every split of the trailing digits is tried.
  std::uint64_t number = 0;
  std::uint64_t scale = 1;
  for (std::size_t split = name.size(); split-- > 1 && scale <= UINT32_MAX; scale *= 10) {
    const char digit = name[split];
    if (digit < '0' || digit > '9') break;
    number += scale * (digit - '0');
    if (digit == '0' && scale > 1) continue;
    const auto range = scope.ranges.find(name.substr(0, split));
    if (range != scope.ranges.end() && number < range->second.count) {
      return &scope.names.emplace(name, range->second.binding).first->second;
    }
  }
  return nullptr;
}

Binding* Scopes::find(std::string_view name) {
  for (Id scope = current_;; scope = scopes_[scope].parent) {
    if (Binding* const binding = find_in(scopes_[scope], name)) return binding;
    if (scope == 0) return nullptr;
  }
}

const Operand* Scopes::find_label(Id scope, std::string_view name) const {
  for (; scope != 0; scope = scopes_[scope].parent) {
    const auto& labels = scopes_[scope].labels;
    if (const auto label = labels.find(name); label != labels.end()) return &label->second;
  }
  return nullptr;
}

}  // namespace wf::sim::ptx
