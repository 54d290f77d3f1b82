#include "fuzz/protocol/wire.hpp"

#include "fuzz/cases/case/case_file.hpp"
#include "fuzz/protocol/case_request.hpp"
#include "fuzz/protocol/messages.hpp"
#include "fuzz/protocol/results.hpp"
#include "fuzz/protocol/serializers.hpp"

#define WF_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

using nlohmann::json;

namespace wf {

/// As the text of its file, which keeps the sign of a zero and the bits of a NaN.
inline void to_json(json& out, const Case& test) { out = to_json(test).dump(); }
inline void from_json(const json& in, Case& test) {
  test = case_from_json(Json::parse(in.get_ref<const std::string&>()));
}

}  // namespace wf

/// As bytes, since a file's name need not be UTF-8.
template <>
struct nlohmann::adl_serializer<std::filesystem::path> {
  static void to_json(json& out, const std::filesystem::path& path) {
    out = wf::Choices(path.native().begin(), path.native().end());
  }
  static void from_json(const json& in, std::filesystem::path& path) {
    const auto bytes = in.get<wf::Choices>();
    path = std::string(bytes.begin(), bytes.end());
  }
};

template <>
struct nlohmann::adl_serializer<wf::CaseSource> {
  static void to_json(json& out, const wf::CaseSource& source) {
    std::visit([&](const auto& value) { out = json::array({source.index(), value}); }, source);
  }
  static void from_json(const json& in, wf::CaseSource& source) {
    switch (in.at(0).get<int>()) {
      case 0: source = in.at(1).get<wf::Choices>(); break;
      case 1: source = in.at(1).get<wf::Case>(); break;
      default: source = in.at(1).get<std::filesystem::path>();
    }
  }
};

namespace wf::sim {

WF_FIELDS(Place, file, line)
WF_FIELDS(Mutant, change, kernel, place, ptx_line, in_math_library)

}  // namespace wf::sim

namespace wf {

inline void to_json(json& out, DType dtype) { out = name_of(dtype); }
inline void from_json(const json& in, DType& dtype) {
  dtype = dtype_named(in.get<std::string>()).value();
}

inline void to_json(json& out, Kind kind) { out = name_of(kind); }
inline void from_json(const json& in, Kind& kind) {
  kind = kind_named(in.get<std::string>()).value();
}

void to_json(json& out, const Finding& finding) { out = json::parse(to_json(finding).dump()); }
void from_json(const json& in, Finding& finding) {
  finding = finding_from_json(Json::parse(dump(in)));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, elements, loose, unjudged)

void to_json(json& out, const Totals& totals) {
  out = {{"cases", totals.cases},
         {"mean_elements",
          static_cast<double>(totals.input_elements) / std::max<double>(totals.cases, 1)},
         {"input_elements", totals.input_elements},
         {"outputs", totals.outputs},
         {"gradients", totals.gradients}};
  for (std::size_t i = 0; i < edge_names.size(); ++i) out["edges"][edge_names[i]] = totals.edges[i];
}

void from_json(const json& in, Totals& totals) {
  totals = {in.at("cases"), in.at("input_elements"), in.at("outputs"), in.at("gradients")};
  for (std::size_t i = 0; i < edge_names.size(); ++i)
    totals.edges[i] = in.at("edges").value(std::string(edge_names[i]), std::int64_t{0});
}

void to_json(json& out, const LineCoverage& coverage) {
  out = json::object();
  for (const auto& [file, lines] : coverage.hits) {
    std::vector<std::int64_t> flat;
    for (const auto [line, count] : lines) flat.insert(flat.end(), {line, count});
    out[file] = flat;
  }
}

void from_json(const json& in, LineCoverage& coverage) {
  for (const auto& [file, flat] : in.get_ref<const json::object_t&>()) {
    for (std::size_t i = 0; i + 1 < flat.size(); i += 2)
      coverage.hits[file][flat.at(i).get<int>()] = flat.at(i + 1).get<std::int64_t>();
  }
}

WF_FIELDS(Outcome, finding, unjudged, error, discarded, invalid, why_invalid, totals, notes)
WF_FIELDS(CaseRequest, source, variant, run, return_case, check_choices, refit, max_input_elements,
          patience, earlier, isolation, mutant, mutant_count, lines_at_death)
WF_FIELDS(CaseAnswer, outcome, choices, input_elements, test, reached, extents, context_lost,
          needs_fresh_process)
WF_FIELDS(VariantInfo, name, known_bug)
WF_FIELDS(TargetInfo, name, has_backward, variants)
WF_FIELDS(DescribeRequest::Answer, protocol, targets)
WF_FIELDS(UnsupportedRequest::Answer, unsupported)
WF_FIELDS(LinesAnswer, lines)
WF_FIELDS(HostLinesRequest, return_lines)
WF_FIELDS(MutantsRequest::Answer, mutants)
WF_FIELDS(KernelTraffic, kernel, launches, requested_bytes, moved_bytes, shared_accesses,
          bank_conflicts)
WF_FIELDS(PassTraffic, pass, tensor_bytes, kernels)
WF_FIELDS(TrafficRequest, variant)
WF_FIELDS(TrafficRequest::Answer, passes)
WF_FIELDS(PassTime, seconds, copy_seconds, tensor_bytes)
WF_FIELDS(TimeRequest, test, inputs, outputs, dtype, offset, runs)
WF_FIELDS(ResultName, name, is_gradient, dtype)
WF_FIELDS(ResultsRequest, variant, folder)
WF_FIELDS(ResultsRequest::Answer, has_backward, results)
WF_FIELDS(Incident, outcome, choices, cases, test, history)
WF_FIELDS(ExitNotice, cases, status)
WF_FIELDS(Notice, failure, unjudged_failure, incident, last_lines, exit)
WF_FIELDS(AnyRequest, op)

template <class Message>
std::string encode(const Message& message) {
  json out = json::object();
  if constexpr (!std::is_empty_v<Message>) out = message;
  if constexpr (requires { typename Message::Answer; }) out["op"] = Message::op;
  return dump(out);
}

template <class Message>
Message decode(std::string_view line) {
  if constexpr (std::is_empty_v<Message>) {
    return {};
  } else {
    return json::parse(line).get<Message>();
  }
}

#define WF_MESSAGE(Message)                    \
  template std::string encode(const Message&); \
  template Message decode(std::string_view);

WF_MESSAGE(AnyRequest)
WF_MESSAGE(CaseRequest)
WF_MESSAGE(CaseAnswer)
WF_MESSAGE(DescribeRequest)
WF_MESSAGE(DescribeRequest::Answer)
WF_MESSAGE(UnsupportedRequest)
WF_MESSAGE(UnsupportedRequest::Answer)
WF_MESSAGE(LinesRequest)
WF_MESSAGE(HostLinesRequest)
WF_MESSAGE(LinesAnswer)
WF_MESSAGE(MutantsRequest)
WF_MESSAGE(MutantsRequest::Answer)
WF_MESSAGE(TrafficRequest)
WF_MESSAGE(TrafficRequest::Answer)
WF_MESSAGE(TimeRequest)
WF_MESSAGE(TimeRequest::Answer)
WF_MESSAGE(ResultsRequest)
WF_MESSAGE(ResultsRequest::Answer)
WF_MESSAGE(Notice)
WF_MESSAGE(Outcome)
WF_MESSAGE(Totals)

}  // namespace wf
