#include "fuzz/campaign/record_json.hpp"

#include <fmt/core.h>

#include <functional>

#include "fuzz/finding/finding_json.hpp"

namespace wf::campaign {
namespace {

template <class Convert>
auto list_of(const Json& json, Convert convert) {
  std::vector<std::decay_t<std::invoke_result_t<Convert, const Json&>>> items;
  for (const Json& item : json.items()) items.push_back(std::invoke(convert, item));
  return items;
}

template <class Convert>
auto map_of(const Json& json, Convert convert) {
  std::map<std::string, std::decay_t<std::invoke_result_t<Convert, const Json&>>> items;
  for (const auto& [key, item] : json.members()) items.emplace(key, std::invoke(convert, item));
  return items;
}

template <class Map>
Json object_of(const Map& map) {
  return Json::Object(map.begin(), map.end());
}

Status status_from_json(const Json& json) {
  for (const Status status : statuses) {
    if (name_of(status) == json.text()) return status;
  }
  throw JsonError("unknown status " + json.dump());
}

Json bug_to_json(const Bug& bug) {
  return Json::object({{"id", bug.id},
                       {"status", name_of(bug.status)},
                       {"first_seen", bug.first_seen},
                       {"times", bug.times},
                       {"finding", to_json(bug.finding)},
                       {"case", bug.test},
                       {"input_elements", bug.input_elements},
                       {"shrunk", bug.shrunk},
                       {"replay_flags", Json::array(bug.replay_flags)},
                       {"settings", bug.settings}});
}

Bug bug_from_json(const Json& json) {
  return {.id = json.at("id").text(),
          .status = status_from_json(json.at("status")),
          .first_seen = json.at("first_seen").text(),
          .times = json.at("times").integer(),
          .finding = finding_from_json(json.at("finding")),
          .test = json.at("case"),
          .input_elements = json.at("input_elements").integer(),
          .shrunk = json.at("shrunk").flag(),
          .replay_flags = list_of(json.at("replay_flags"), &Json::text),
          .settings = json.at("settings").text()};
}

Json sample_to_json(const Sample& sample) {
  return Json::Array{sample.seconds, sample.device_edges};
}

Sample sample_from_json(const Json& json) {
  if (json.items().size() != 2) throw JsonError("a timeline holds pairs of seconds and edges");
  return {json.items()[0].real(), json.items()[1].integer()};
}

Json target_to_json(const TargetRun& target) {
  const Report& report = target.report;
  return Json::object({{"target", report.target},
                       {"seconds", report.seconds},
                       {"totals", to_json(report.totals)},
                       {"device_edges", report.device_edges},
                       {"edges_before", target.edges_before},
                       {"corpus_before", target.corpus_before},
                       {"timeline", Json::array(target.timeline, sample_to_json)},
                       {"lines", to_json(report.lines)},
                       {"unjudged", Json::array(report.unjudged)},
                       {"errors", Json::array(report.errors)},
                       {"notes", Json::array(report.notes)}});
}

TargetRun target_from_json(const Json& json) {
  return {.report = {.target = json.at("target").text(),
                     .totals = totals_from_json(json.at("totals")),
                     .seconds = json.at("seconds").real(),
                     .lines = line_coverage_from_json(json.at("lines")),
                     .device_edges = json.at("device_edges").integer(),
                     .unjudged = list_of(json.at("unjudged"), &Json::text),
                     .errors = list_of(json.at("errors"), &Json::text),
                     .notes = list_of(json.at("notes"), &Json::text)},
          .edges_before = json.at("edges_before").integer(),
          .corpus_before = json.at("corpus_before").integer(),
          .timeline = list_of(json.at("timeline"), sample_from_json)};
}

Json run_to_json(const ShardRun& run) {
  return Json::object({{"id", run.id},
                       {"revision", run.revision},
                       {"shard", run.index},
                       {"shards", run.count},
                       {"seed", run.seed},
                       {"started", run.started},
                       {"seconds", run.seconds},
                       {"finished", run.finished},
                       {"targets", Json::array(run.targets, target_to_json)},
                       {"bugs", Json::array(run.bugs, bug_to_json)},
                       {"files", object_of(run.files)}});
}

ShardRun run_from_json(const Json& json) {
  const std::int64_t index = json.at("shard").integer();
  const std::int64_t count = json.at("shards").integer();
  if (index < 0 || index >= count || count > max_shards)
    throw JsonError(fmt::format("there is no shard {} of {}", index, count));
  return {.id = json.at("id").text(),
          .revision = json.at("revision").integer(),
          .index = static_cast<int>(index),
          .count = static_cast<int>(count),
          .seed = static_cast<std::uint32_t>(json.at("seed").integer()),
          .started = json.at("started").text(),
          .seconds = json.at("seconds").real(),
          .finished = json.at("finished").flag(),
          .targets = list_of(json.at("targets"), target_from_json),
          .bugs = list_of(json.at("bugs"), bug_from_json),
          .files = map_of(json.at("files"), &Json::text)};
}

Json night_to_json(const Night& night) {
  return Json::object({{"started", night.started},
                       {"runs", object_of(night.runs)},
                       {"cases", night.cases},
                       {"lines_reached", night.lines_reached},
                       {"lines_total", night.lines_total},
                       {"open_bugs", night.open_bugs}});
}

Night night_from_json(const Json& json) {
  return {.started = json.at("started").text(),
          .runs = map_of(json.at("runs"), &Json::integer),
          .cases = json.at("cases").integer(),
          .lines_reached = json.at("lines_reached").integer(),
          .lines_total = json.at("lines_total").integer(),
          .open_bugs = json.at("open_bugs").integer()};
}

}  // namespace

Json to_json(const Record& record) {
  return Json::object({{"format", record_format},
                       {"merged", record.merged},
                       {"runs", Json::array(record.runs, run_to_json)},
                       {"earlier", Json::array(record.earlier, night_to_json)},
                       {"texts", object_of(record.texts)}});
}

Record record_from_json(const Json& json) {
  if (const std::int64_t format = json.at("format").integer(); format > record_format) {
    throw NewerFormat(fmt::format(
        "has format {}, and this release reads up to {}: upgrade warpfuzz", format, record_format));
  }
  Record record{.merged = json.at("merged").flag(),
                .runs = list_of(json.at("runs"), run_from_json),
                .earlier = list_of(json.at("earlier"), night_from_json),
                .texts = map_of(json.at("texts"), &Json::text)};
  for (const ShardRun& run : record.runs) {
    for (const auto& [path, key] : run.files) {
      if (!record.texts.contains(key)) throw JsonError("the text of " + path + " is missing");
    }
  }
  return record;
}

}  // namespace wf::campaign
