#include "fuzz/cli/output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace wf::cli {
namespace {

std::string rate(const Report& report) {
  return fmt::format("{:.0f}",
                     static_cast<double>(report.totals.cases) / std::max(report.seconds, 1e-3));
}

std::string judged(const Tally& tally) {
  return percent(tally.elements - tally.unjudged, tally.elements);
}

std::string verdict(const Report& report) {
  switch (status_of(report)) {
    case Exit::clean: return "ok";
    case Exit::bad_input: return "error";
    case Exit::unjudged: return "not judged";
    case Exit::finding: break;
  }
  return fmt::format("{} found", report.findings.size());
}

}  // namespace

Exit status_of(const Report& report) {
  if (!report.findings.empty()) return Exit::finding;
  if (!report.errors.empty()) return Exit::bad_input;
  return report.unjudged.empty() ? Exit::clean : Exit::unjudged;
}

void print_incidents(const Report& report, const Arguments& arguments) {
  for (const std::string& note : report.notes) fmt::print(stderr, "note: {}\n", note);
  for (const std::string& error : report.errors) fmt::print(stderr, "error: {}\n", error);
  for (const std::string& why : report.unjudged) fmt::print(stderr, "not judged: {}\n", why);
  if (arguments.json()) return;
  for (const Finding& finding : report.findings) fmt::print("{}\n", to_text(finding));
  std::fflush(stdout);
}

std::string table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += i < text_columns ? fmt::format("{:<{}}  ", row[i], widths[i])
                               : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string summary_table(const std::vector<Report>& reports) {
  std::vector<std::vector<std::string>> rows{{"target", "cases", "cases/s", "device lines",
                                              "outputs judged", "gradients judged", "loosely",
                                              "result"}};
  for (const Report& report : reports) {
    const auto& [cases, elements, outputs, gradients, edges] = report.totals;
    rows.push_back({report.target, std::to_string(cases), rate(report),
                    percent(report.lines.reached(), report.lines.total()), judged(outputs),
                    judged(gradients),
                    percent(outputs.loose + gradients.loose, outputs.elements + gradients.elements),
                    verdict(report)});
  }
  return table(rows);
}

ProgressLine::~ProgressLine() {
  if (shown_at_ >= 0) fmt::print(stderr, "\r\033[K");
}

void ProgressLine::show(const Report& report) {
  if (isatty(STDERR_FILENO) == 0 || (shown_at_ >= 0 && report.seconds < shown_at_ + 0.1)) return;
  shown_at_ = report.seconds;
  fmt::print(stderr, "\r\033[K{}  {:.0f} s  {} cases  {}/s  {} device edges  {} found",
             report.target, report.seconds, report.totals.cases, rate(report), report.device_edges,
             report.findings.size());
}

}  // namespace wf::cli
