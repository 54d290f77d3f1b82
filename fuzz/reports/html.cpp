#include <fmt/core.h>

#include <cmath>

#include "fuzz/reports/html_bug.hpp"
#include "fuzz/reports/html_charts.hpp"
#include "fuzz/reports/html_page.hpp"
#include "fuzz/reports/reports.hpp"
#include "fuzz/reports/text.hpp"

namespace wf::campaign {
namespace {

constexpr std::string_view style = R"css(
h2 + p { margin: -.4rem 0 .7rem }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: 0 .6rem;
  margin-top: 1.25rem }
.tiles div { padding: .7rem 1rem; color: var(--dim) }
.tiles b { display: block; color: var(--ink); font-size: 1.55rem; line-height: 1.25 }
.tiles .new b, .badge.new, .message { color: var(--bad) }
.tiles .known b, .badge.known { color: var(--warn) }
.tiles .fixed b, .badge.fixed { color: var(--good) }
.remark { padding: .5rem .9rem; border-left: 4px solid var(--warn) }
.remark.error { border-left-color: var(--bad) }
.badge { padding: 0 .6rem; border-radius: 1rem; background: var(--rule); font-size: .8rem;
  font-weight: 600 }
.badge.new { background: var(--bad-wash) }
.badge.known { background: var(--warn-wash) }
.badge.fixed { background: var(--good-wash) }
.bug summary { display: flex; flex-wrap: wrap; gap: .2rem .6rem; align-items: baseline;
  padding: .65rem 1rem; cursor: pointer }
.bug summary .dim { margin-left: auto; font-size: .8rem }
.bug > :not(summary) { margin: 0 1rem .85rem }
.note { padding-left: .7rem; border-left: 3px solid var(--rule); white-space: pre-wrap }
.tensors { display: flex; flex-wrap: wrap; gap: .6rem 2rem; align-items: start }
.tensor { font: 12.5px/1.45 var(--mono); white-space: nowrap }
.tensor th:empty { padding: 0 }
.tensor th { padding: 0 .4rem; color: var(--dim); font-size: 10px; font-weight: 400 }
.tensor td { padding: .2rem .55rem; border: 1px solid var(--rule); text-align: right }
.tensor .special { color: var(--warn); font-weight: 700 }
.tensor .aligned { background: var(--accent-wash); box-shadow: inset 0 0 0 1px var(--accent) }
.tensor .wrong { background: var(--bad-wash); box-shadow: inset 0 0 0 1px var(--bad) }
.tensor mark { background: none; color: var(--bad); font-weight: 700 }
.place { border: 1px solid var(--rule); border-radius: 6px; overflow-x: auto }
.place a { display: block; padding: .15rem .6rem }
.replay { padding: .45rem .7rem; border-radius: 6px; background: var(--page); user-select: all }
.figures { width: 100%; font-size: .875rem; overflow-wrap: normal }
.figures th { color: var(--dim); font-size: .8rem; font-weight: 500; vertical-align: bottom }
.figures th, .figures td { padding: .4rem .7rem; text-align: right }
.figures td { border-top: 1px solid var(--rule) }
.figures td:first-child, .figures th:first-child { text-align: left }
.heat { background: color-mix(in srgb, var(--accent) var(--heat), transparent) }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(17rem, 1fr));
  gap: 0 .6rem }
figure { display: grid; align-content: space-between; margin: 0; padding: .6rem .8rem .3rem }
figcaption { display: flex; justify-content: space-between; gap: .6rem; align-items: baseline }
figcaption span { font-size: .875rem; font-weight: 600; white-space: nowrap }
svg path { fill: none }
svg .area { fill: var(--accent-wash) }
svg .axis { stroke: var(--rule) }
svg .line { stroke: var(--accent); stroke-width: 1.75; stroke-linejoin: round }
svg .before { stroke: var(--dim); stroke-dasharray: 3 3 }
svg circle { fill: var(--accent) }
svg text { fill: var(--dim); font-size: 11px }
)css";

/// `body` is markup. Without one there is no section.
std::string section(std::string_view heading, std::string_view legend, const std::string& body) {
  if (body.empty()) return {};
  return fmt::format("<h2>{}</h2>\n<p class=\"dim\">{}</p>\n{}", heading, legend, body);
}

std::string tiles(const Summary& summary) {
  std::string html;
  const auto add = [&](std::string_view kind, const std::string& figure, std::string_view label) {
    html += fmt::format("<div class=\"card {}\"><b>{}</b>{}</div>\n", kind, figure, label);
  };
  for (const Status status : {Status::fresh, Status::known, Status::fixed}) {
    const std::int64_t count = summary.count(status);
    add(count > 0 ? name_of(status) : "", grouped(count), name_of(status));
  }
  const Report& total = summary.total;
  const Totals& totals = total.totals;
  add("", grouped(totals.cases), "cases");
  add("", percent(total.lines.reached(), total.lines.total()), "of device lines ran");
  add("", percent(totals.judged_elements(), totals.outputs.elements + totals.gradients.elements),
      "of elements judged");
  return "<div class=\"tiles\">\n" + html + "</div>\n";
}

std::string remarks(const Report& total) {
  std::string html;
  const auto add = [&](const char* kind, const char* label, const std::vector<std::string>& texts) {
    for (const std::string& text : texts)
      html +=
          fmt::format("<pre class=\"card remark {}\">{}: {}</pre>\n", kind, label, escaped(text));
  };
  add("error", "error", total.errors);
  add("error", "not judged", total.unjudged);
  add("", "note", total.notes);
  return html;
}

std::string findings(const Summary& summary) {
  std::string html;
  for (const Bug& bug : summary.bugs) html += bug_card(bug, summary.sources);
  return section(
      "Findings",
      "Each bug once, with its smallest case. Cases' paths start from this page's folder.", html);
}

/// `heads` and what `cells` gives are markup.
template <class Cells>
std::string target_table(const Summary& summary, std::string_view heads, Cells cells) {
  std::string html =
      fmt::format("<div class=\"card\"><table class=\"figures\"><tr><th>target{}\n", heads);
  for (const TargetRun& target : summary.targets) {
    html += fmt::format("<tr><td><code>{}</code>{}\n", escaped(target.report.target),
                        cells(target.report));
  }
  return html + "</table></div>\n";
}

std::string targets(const Summary& summary) {
  const auto cells = [](const Report& report) {
    const auto& [cases, elements, outputs, gradients, edges] = report.totals;
    return fmt::format(
        "<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}", report.findings.size(), grouped(cases),
        duration_text(report.seconds), meter(report.lines.reached(), report.lines.total()),
        meter(outputs.elements - outputs.unjudged, outputs.elements),
        meter(gradients.elements - gradients.unjudged, gradients.elements),
        percent(outputs.loose + gradients.loose, outputs.elements + gradients.elements));
  };
  return section("Targets",
                 "An element is judged if the reference can bound it, and loosely if that bound is "
                 "over a tenth of its value.",
                 target_table(summary,
                              "<th>findings<th>cases<th>core time<th>device lines"
                              "<th>outputs judged<th>gradients judged<th>loosely",
                              cells));
}

std::string coverage_over_time(const Summary& summary) {
  std::string html;
  if (summary.nights.size() > 1) html += nights_chart(summary.nights);
  for (const TargetRun& target : summary.targets) {
    if (!target.timeline.empty()) html += timeline_chart(target, summary.total.seconds);
  }
  return section(
      "Coverage over time",
      "Device edges (branch outcomes, selects and special results) in the shard that had "
      "most. A dashed line is the campaign before.",
      html.empty() ? html : "<div class=\"charts\">\n" + html + "</div>\n");
}

std::string edge_classes(const Summary& summary) {
  std::string heads;
  for (const std::string_view name : edge_names) heads += fmt::format("<th>{}", name);
  const auto cells = [](const Report& report) {
    std::string html;
    for (const std::int64_t count : report.totals.edges) {
      const double share = static_cast<double>(count) / std::max<double>(report.totals.cases, 1);
      html += count == 0
                  ? R"(<td class="dim">–)"
                  : fmt::format(R"(<td class="heat" style="--heat:{:.0f}%" title="{} cases">{})",
                                5 + 40 * std::sqrt(share), grouped(count),
                                share < 0.001 ? "&lt;0.1%" : percent(count, report.totals.cases));
    }
    return html;
  };
  return section("Edge classes drawn", "The share of cases in each class. A dash was never drawn.",
                 target_table(summary, heads, cells));
}

/// A variant's files are left out, but for those that a finding points into.
std::string source(const Summary& summary) {
  Marks marks;
  for (const Finding& finding : summary.total.findings) {
    for (const SourceLine& place : {finding.place, finding.other_place}) {
      if (place.line != 0) marks[place.file][place.line] = name_of(finding.kind);
    }
  }
  LineCoverage everything;
  for (const TargetRun& target : summary.targets) everything += target.report.lines;
  LineCoverage shown = summary.total.lines;
  for (const auto& [file, lines] : marks) shown.hits[file] = everything.hits[file];
  return section("Kernel source", "How often each device line ran. Yellow lines never did.",
                 annotated_source(shown, summary.sources, marks));
}

}  // namespace

std::string html_report(const Summary& summary) {
  const std::string body = fmt::format("<div class=\"dim\">{}, from {}</div>\n", summary.effort(),
                                       escaped(summary.nights.back().started)) +
                           tiles(summary) + remarks(summary.total) + findings(summary) +
                           targets(summary) + coverage_over_time(summary) + edge_classes(summary) +
                           source(summary);
  return html_page("warpfuzz: " + summary.headline(), body, style);
}

}  // namespace wf::campaign
