#include "fuzz/reports/html_charts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/reports/text.hpp"

namespace wf::campaign {
namespace {

// The plot's edges, in a view box of 280 by 120.
constexpr double left = 4;
constexpr double right = 276;
constexpr double top = 8;
constexpr double bottom = 102;

double x_at(double share) { return left + (right - left) * share; }
double y_at(double share) { return bottom - (bottom - top) * share; }

struct Chart {
  std::string title;
  std::string figure;
  std::string from;
  std::string to;
  /// An SVG path, from left to right.
  std::string line;
  /// Markup to draw over it.
  std::string extras;
};

std::string render(const Chart& chart) {
  return fmt::format(
      R"(<figure class="card"><figcaption><code>{title}</code><span>{figure}</span></figcaption>
<svg viewBox="0 0 280 120" role="img" aria-label="{title}: {figure}">
<path class="area" d="{line}V{bottom}H{left}Z"/><path class="axis" d="M{left} {bottom}H{right}"/>
<path class="line" d="{line}"/>{extras}
<text x="{left}" y="116">{from}</text><text x="{right}" y="116" text-anchor="end">{to}</text>
</svg></figure>
)",
      fmt::arg("title", escaped(chart.title)), fmt::arg("figure", escaped(chart.figure)),
      fmt::arg("line", chart.line), fmt::arg("extras", chart.extras),
      fmt::arg("from", escaped(chart.from)), fmt::arg("to", escaped(chart.to)),
      fmt::arg("left", left), fmt::arg("right", right), fmt::arg("bottom", bottom));
}

}  // namespace

std::string timeline_chart(const TargetRun& target, double seconds) {
  const std::int64_t edges = target.report.device_edges;
  const auto most = static_cast<double>(std::max<std::int64_t>({edges, target.edges_before, 1}));
  Chart chart{.title = target.report.target,
              .figure = grouped(edges),
              .from = "0",
              .to = duration_text(seconds),
              .line = fmt::format("M{} {}", left, bottom)};
  for (const Sample& sample : target.timeline) {
    chart.line += fmt::format("H{:.1f}V{:.1f}", x_at(std::min(sample.seconds / seconds, 1.0)),
                              y_at(static_cast<double>(sample.device_edges) / most));
  }
  chart.line += fmt::format("H{}", right);
  if (target.edges_before > 0) {
    chart.figure += fmt::format(" ({:+})", edges - target.edges_before);
    chart.extras = fmt::format(R"(<path class="before" d="M{} {:.1f}H{}"/>)", left,
                               y_at(static_cast<double>(target.edges_before) / most), right);
  }
  return render(chart);
}

std::string nights_chart(const std::vector<Night>& nights) {
  Chart chart{.title = "lines, by night",
              .figure = percent(nights.back().lines_reached, nights.back().lines_total),
              .from = nights.front().started.substr(0, 10),
              .to = nights.back().started.substr(0, 10)};
  for (std::size_t i = 0; i < nights.size(); ++i) {
    const Night& night = nights[i];
    const double x = x_at(static_cast<double>(i) / std::max<double>(nights.size() - 1, 1));
    const double y =
        y_at(static_cast<double>(night.lines_reached) / std::max<double>(night.lines_total, 1));
    chart.line += fmt::format("{}{:.1f} {:.1f}", i == 0 ? 'M' : 'L', x, y);
    chart.extras += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"><title>{}: {}, {} cases, {} findings</title>)"
        "</circle>",
        x, y, escaped(night.started), percent(night.lines_reached, night.lines_total),
        grouped(night.cases), night.open_bugs);
  }
  return render(chart);
}

}  // namespace wf::campaign
