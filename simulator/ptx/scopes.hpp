// The names inside one function body, by nested scope.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "simulator/ptx/module.hpp"

namespace wf::sim::ptx {

/// What a declared name stands for.
struct Binding {
  static constexpr std::uint32_t unused = UINT32_MAX;

  bool is_register = true;
  Type type = Type::b32;
  std::uint32_t vector = 1;
  /// Into `Body::variables`, or into `Body::registers` once an instruction has named the register.
  std::uint32_t index = unused;
};

/// Closed scopes are kept, since a label is resolved only when the whole body has been read.
class Scopes {
 public:
  using Id = std::uint32_t;

  void open();
  void close();
  [[nodiscard]] std::size_t depth() const { return depth_; }
  [[nodiscard]] Id current() const { return current_; }

  /// These return false if the current scope has the name already.
  bool declare(std::string_view name, const Binding& binding);
  /// `prefix<count>` declares prefix0, prefix1, ...
  bool declare_range(std::string_view prefix, std::uint64_t count, const Binding& binding);
  bool declare_label(std::string_view name, Operand meaning);

  /// The innermost meaning of `name`, or null. Valid until the next `open`.
  Binding* find(std::string_view name);
  /// The label `name` as seen from `scope`, or null.
  [[nodiscard]] const Operand* find_label(Id scope, std::string_view name) const;

 private:
  struct Range {
    std::uint64_t count = 0;
    Binding binding;
  };

  struct Scope {
    Id parent = 0;
    std::unordered_map<std::string_view, Binding> names;
    std::unordered_map<std::string_view, Range> ranges;
    std::unordered_map<std::string_view, Operand> labels;
  };

  static Binding* find_in(Scope& scope, std::string_view name);

  /// Entry 0 is the parameters' scope, which encloses the body.
  std::vector<Scope> scopes_{1};
  Id current_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace wf::sim::ptx
