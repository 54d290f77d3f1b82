// Every value instruction form that the simulator supports, each as a kernel of its own.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wf::recorder {

struct Form {
  /// The mnemonic, then a word after a `/` where one mnemonic has several forms.
  std::string name;
  /// PTX that computes the register `d` from `a`, `b`, `c` and `e`.
  std::string code;
  std::string result;  ///< A PTX type, as in "f32".
  std::vector<std::string> sources;
};

const std::vector<Form>& all_forms();

/// Throws std::out_of_range for a form that is not listed.
const Form& form_named(std::string_view name);

/// The bits of a register that holds `type`, or 1 for a predicate.
unsigned width_of(std::string_view type);

/// A module for `target`, such as "sm_80", with the kernel `probe(in, out)`. Thread i of the grid
/// reads its sources from the i-th group of 64-bit words at `in` and writes word i of `out`.
std::string probe_module(const Form& form, std::string_view target);

}  // namespace wf::recorder
