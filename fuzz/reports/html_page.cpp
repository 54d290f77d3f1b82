#include "fuzz/reports/html_page.hpp"

#include <fmt/core.h>

#include "fuzz/reports/text.hpp"

namespace wf {
namespace {

constexpr std::string_view shared_style = R"css(
:root { color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1b2230; --dim: #5d6879; --rule: #dfe3ea;
  --accent: #2563c9; --good: #17753c; --bad: #c0262d; --warn: #8f5b00;
  --accent-wash: #e6eefb; --good-wash: #e6f5ea; --bad-wash: #fdeaea; --warn-wash: #fff3d6;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace }
@media (prefers-color-scheme: dark) { :root {
  --page: #11151c; --card: #1a202b; --ink: #e3e8f0; --dim: #97a2b4; --rule: #2d3645;
  --accent: #7aaaf7; --good: #62c986; --bad: #ff8a8a; --warn: #e8b756;
  --accent-wash: #1e2e4a; --good-wash: #17301f; --bad-wash: #40201f; --warn-wash: #392d12 } }
* { box-sizing: border-box }
body { max-width: 76rem; margin: 0 auto; padding: 2rem 1.25rem 4rem; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0 0 .25rem; font-size: 1.6rem }
h2 { margin: 2.25rem 0 .6rem; font-size: 1.2rem }
a { color: var(--accent); text-decoration: none }
a:hover { text-decoration: underline }
code, pre { font: 12.5px/1.55 var(--mono) }
pre { margin: 0; white-space: pre-wrap }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
.dim { color: var(--dim) }
.card { margin-bottom: .6rem; background: var(--card); border: 1px solid var(--rule);
  border-radius: 8px; overflow-x: auto }
.meter { white-space: nowrap }
.meter span { display: inline-block; width: 3.6rem; text-align: right }
.meter i { display: inline-block; width: 4rem; height: 6px; border-radius: 3px;
  vertical-align: middle;
  background: linear-gradient(to right, var(--accent) var(--share), var(--rule) 0) }
.file summary { display: flex; gap: 1rem; align-items: baseline; padding: .45rem .9rem;
  cursor: pointer }
.file summary::before { content: "\25B8"; color: var(--dim) }
.file[open] summary::before { content: "\25BE" }
.file summary code { flex: 1 }
.file p { margin: .5rem .9rem }
.source { width: 100%; font: 12.5px/1.55 var(--mono); border-top: 1px solid var(--rule) }
.source td { padding: 0 .6rem; white-space: pre; tab-size: 4 }
.source td:not(:last-child) { width: 1%; color: var(--dim); text-align: right; user-select: none }
.source .ran td:nth-child(2) { background: var(--good-wash); color: var(--good) }
.source .missed { background: var(--warn-wash) }
.source .marked { background: var(--bad-wash) }
.source .marked b { margin-left: 1.5rem; color: var(--bad) }
.source :target { outline: 2px solid var(--accent); outline-offset: -2px; scroll-margin: 30vh }
)css";

}  // namespace

std::string html_page(std::string_view title, std::string_view body, std::string_view style) {
  return fmt::format(R"html(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}{2}</style>
</head>
<body>
<h1>{0}</h1>
{3}</body>
</html>
)html",
                     escaped(title), shared_style, style, body);
}

std::string meter(std::int64_t part, std::int64_t whole) {
  if (whole == 0) return "-";
  return fmt::format(R"(<span class="meter"><i style="--share:{0}"></i><span>{0}</span></span>)",
                     percent(part, whole));
}

}  // namespace wf
