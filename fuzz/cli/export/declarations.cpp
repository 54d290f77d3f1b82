#include "fuzz/cli/export/declarations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "fuzz/cli/export/tokens.hpp"

namespace wf::cli {
namespace {

using Tokens = std::span<const std::string_view>;

/// Whatever a generator or reference is made of comes from one of these.
constexpr auto root_names = std::to_array<std::string_view>(
    {"Draw", "Host", "Real", "Case", "Domain", "Generate", "Reference", "Accepts"});
/// Common words, which count only after `wf::`.
constexpr auto other_names = std::to_array<std::string_view>(
    {"Extent", "Values", "Input", "Output", "HostTensor", "Tensor", "Tensors", "Layout", "Pattern",
     "Kind", "Gradient", "generators", "reference", "everything", "finite", "differentiable"});

bool has_sequence(Tokens tokens, std::initializer_list<std::string_view> sequence) {
  return !std::ranges::search(tokens, sequence).empty();
}

int nesting(std::string_view token) {
  if (token == "(" || token == "[" || token == "{") return 1;
  return token == ")" || token == "]" || token == "}" ? -1 : 0;
}

/// The tokens of the first declaration, or those that open or close a namespace or linkage block.
Tokens first_declaration(Tokens tokens) {
  const auto at = [&](std::size_t i) { return i < tokens.size() ? tokens[i] : std::string_view(); };
  const bool opens = at(0) == "namespace" || (at(0) == "inline" && at(1) == "namespace") ||
                     (at(0) == "extern" && at(2) == "{");
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    depth += nesting(tokens[i]);
    const bool goes_on =
        at(i + 1).size() == 1 && std::string_view(";,.({").find(at(i + 1)) != std::string::npos;
    const bool ends = depth == 0 && (tokens[i] == ";" || (tokens[i] == "}" && !goes_on));
    if (ends || depth < 0 || (opens && tokens[i] == "{")) return tokens.first(i + 1);
  }
  return tokens;
}

/// The text of each argument of the macro call that `tokens` starts with.
std::vector<std::string_view> macro_arguments(Tokens tokens) {
  std::vector<std::string_view> arguments;
  int depth = 0;
  int angles = 0;
  for (std::size_t i = 2, first = 2; i < tokens.size() && depth >= 0; ++i) {
    depth += nesting(tokens[i]);
    if (depth == 0) angles += tokens[i] == "<" ? 1 : tokens[i] == ">" ? -1 : 0;
    if (i == first || !(depth < 0 || (depth == 0 && angles == 0 && tokens[i] == ","))) continue;
    arguments.emplace_back(tokens[first].data(), tokens[i - 1].data() + tokens[i - 1].size());
    first = i + 1;
  }
  return arguments;
}

/// The arguments that name the launchers, if this registers the wanted variant.
std::string_view launchers_in(Tokens declaration, std::string_view target,
                              std::string_view variant) {
  if (declaration.front() != (variant.empty() ? "WARPFUZZ_TARGET" : "WARPFUZZ_VARIANT")) return {};
  const std::vector<std::string_view> arguments = macro_arguments(declaration);
  const std::size_t first = variant.empty() ? 3 : 2;
  if (arguments.size() <= first || arguments[0] != target) return {};
  if (!variant.empty() && arguments[1] != variant) return {};
  return {arguments[first].data(), arguments.back().data() + arguments.back().size()};
}

/// Those of `root_names` that the file may use without `wf::`.
std::vector<std::string_view> unqualified_names(Tokens file) {
  const bool all =
      has_sequence(file, {"namespace", "wf", "{"}) || has_sequence(file, {"namespace", "wf", ";"});
  std::vector<std::string_view> names;
  for (const std::string_view name : root_names) {
    if (all || has_sequence(file, {"using", "wf", "::", name}) ||
        has_sequence(file, {name, "=", "wf", "::", name})) {
      names.push_back(name);
    }
  }
  return names;
}

bool is_fuzzers(Tokens declaration, Tokens unqualified) {
  if (declaration.front() == "WARPFUZZ_TARGET" || declaration.front() == "WARPFUZZ_VARIANT")
    return true;
  if (declaration.back() == "{") return false;
  const auto qualified = [&](std::string_view name) {
    return has_sequence(declaration, {"wf", "::", name});
  };
  return std::ranges::any_of(root_names, qualified) ||
         std::ranges::any_of(other_names, qualified) ||
         std::ranges::find_first_of(declaration, unqualified) != declaration.end();
}

/// Only the line breaks and the directives of `text`.
std::string blanked(std::string_view text) {
  std::string result;
  const char* done = text.data();
  for (const std::string_view token : tokens_of(text)) {
    if (!token.starts_with('#')) continue;
    result.append(std::count(done, token.data(), '\n'), '\n').append(token);
    done = token.data() + token.size();
  }
  return result.append(std::count(done, text.data() + text.size(), '\n'), '\n');
}

}  // namespace

std::string launcher_side(std::string_view source, std::string_view target,
                          std::string_view variant, bool& registered) {
  std::vector<std::string_view> code = tokens_of(source);
  std::erase_if(code, [](std::string_view token) { return token.starts_with('#'); });
  const std::vector<std::string_view> unqualified = unqualified_names(code);

  std::string result;
  const char* done = source.data();
  for (Tokens rest = code; !rest.empty();) {
    const Tokens declaration = first_declaration(rest);
    rest = rest.subspan(declaration.size());
    // With the comments and directives before it.
    const std::string_view text(done, declaration.back().data() + declaration.back().size());
    done += text.size();
    const std::string_view launchers = launchers_in(declaration, target, variant);
    if (launchers.empty()) {
      result += is_fuzzers(declaration, unqualified) ? blanked(text) : text;
      continue;
    }
    registered = true;
    result += fmt::format(
        "{}[[maybe_unused]] static const bool chosen_launchers = ::wf::repro::choose({});{}",
        blanked({text.data(), launchers.data()}), launchers,
        blanked({launchers.data() + launchers.size(), done}));
  }
  return result.append(done, source.data() + source.size());
}

}  // namespace wf::cli
