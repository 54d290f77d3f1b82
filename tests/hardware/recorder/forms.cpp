#include "tests/hardware/recorder/forms.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "tests/hardware/recorder/form_table.hpp"

namespace wf::recorder {
namespace {

constexpr std::string_view source_names = "abce";

void expand(const std::string& pattern, std::vector<std::string>& names) {
  const std::size_t open = pattern.find('{');
  if (open == std::string::npos) return names.push_back(pattern);
  std::vector<std::size_t> cuts{open};
  for (std::size_t i = open + 1, depth = 1; depth > 0; ++i) {
    const char c = pattern.at(i);
    if (c == '{') ++depth;
    if (c == '}') --depth;
    if (depth == 0 || (depth == 1 && c == ',')) cuts.push_back(i);
  }
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    expand(pattern.substr(0, open) + pattern.substr(cuts[i - 1] + 1, cuts[i] - cuts[i - 1] - 1) +
               pattern.substr(cuts.back() + 1),
           names);
  }
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

Form make_form(const std::string& name, const FormPattern& pattern) {
  const std::string mnemonic = split(name, '/').front();
  std::vector<std::string> named = split(mnemonic, '.');
  std::erase_if(named, [](const std::string& word) { return width_of(word) == 0; });
  std::vector<std::string> types = split(pattern.types, ' ');
  std::ranges::replace(types, "D", named.front());
  std::ranges::replace(types, "T", named.back());

  Form form{name, std::string(pattern.code), types.front(), {types.begin() + 1, types.end()}};
  if (form.code.empty()) {
    form.code = "$ d";
    for (std::size_t i = 0; i < form.sources.size(); ++i) {
      form.code += fmt::format(", {}", source_names[i]);
    }
    form.code += ';';
  }
  form.code.replace(form.code.find('$'), 1, mnemonic);
  return form;
}

std::string register_type(std::string_view type) {
  return type == "pred" ? "pred" : fmt::format("b{}", width_of(type));
}

}  // namespace

unsigned width_of(std::string_view type) {
  const auto is_among = [&](std::initializer_list<std::string_view> types) {
    return std::ranges::find(types, type) != types.end();
  };
  if (type == "pred") return 1;
  if (is_among({"b8", "u8", "s8", "e2m1x2"})) return 8;
  if (is_among({"b16", "u16", "s16", "f16", "bf16"})) return 16;
  if (is_among({"e4m3x2", "e5m2x2", "e2m3x2", "e3m2x2", "ue8m0x2"})) return 16;
  if (is_among({"b32", "u32", "s32", "f32", "tf32", "f16x2", "bf16x2", "u16x2", "s16x2"}))
    return 32;
  return is_among({"b64", "u64", "s64", "f64"}) ? 64 : 0;
}

const std::vector<Form>& all_forms() {
  static const std::vector<Form> forms = [] {
    std::vector<Form> all;
    for (const FormPattern& pattern : form_patterns) {
      std::vector<std::string> names;
      expand(std::string(pattern.names), names);
      for (const std::string& name : names) all.push_back(make_form(name, pattern));
    }
    return all;
  }();
  return forms;
}

const Form& form_named(std::string_view name) {
  const auto found = std::ranges::find(all_forms(), name, &Form::name);
  if (found == all_forms().end()) throw std::out_of_range(fmt::format("no form {}", name));
  return *found;
}

std::string probe_module(const Form& form, std::string_view target) {
  std::string loads;
  for (std::size_t i = 0; i < form.sources.size(); ++i) {
    const std::string type = register_type(form.sources[i]);
    loads += fmt::format(
        fmt::runtime(type == "pred"
                         ? ".reg .pred {1}; ld.global.b32 t, [in+{2}]; setp.ne.b32 {1}, t, 0;\n"
                         : ".reg .{0} {1}; ld.global.{0} {1}, [in+{2}];\n"),
        type, source_names[i], 8 * i);
  }
  const std::string result = register_type(form.result);
  const std::string store = result == "pred" ? "selp.b32 t, 1, 0, d; st.global.b32 [out], t;"
                                             : fmt::format("st.global.{} [out], d;", result);
  return fmt::format(R"(.version {}
.target {}
.address_size 64
.visible .entry probe(.param .u64 in_address, .param .u64 out_address) {{
.reg .b64 in, out; .reg .b32 i, n, t; .reg .pred p; .reg .{} d;
mov.u32 i, %ctaid.x; mov.u32 n, %ntid.x; mov.u32 t, %tid.x; mad.lo.u32 i, i, n, t;
ld.param.u64 in, [in_address]; cvta.to.global.u64 in, in; mad.wide.u32 in, i, {}, in;
ld.param.u64 out, [out_address]; cvta.to.global.u64 out, out; mad.wide.u32 out, i, 8, out;
st.global.b64 [out], 0;
{}{}
{}
ret;
}}
)",
                     CUDART_VERSION >= 13000 ? "9.0" : "8.0", target, result,
                     8 * form.sources.size(), loads, form.code, store);
}

}  // namespace wf::recorder
