#include "fuzz/supervise/server.hpp"

#include <fmt/core.h>

#include "fuzz/finding/unjudged.hpp"
#include "fuzz/io/files.hpp"

namespace wf {
namespace {

Json alive(Json answer, const FuzzProgram& program) {
  if (const Json* died = answer.find("died")) {
    throw FileError(program.path, outcome_from_json(*died).error);
  }
  return answer;
}

}  // namespace

Server::Server(FuzzProgram program)
    : program_(std::move(program)), state_(WorkerState::map(folder_.path() / "state")) {}

Json Server::ask(const Json& request) {
  if (!process_) {
    state_->restart();
    Command command = program_.command(folder_.path(), {"--wf-serve"});
    command.piped = true;
    process_.emplace(command);
  }
  process_->send(request.dump());
  const auto line = process_->receive();
  if (!line) {
    const ExitStatus status = process_->wait();
    process_.reset();
    return Json::object({{"died", to_json(outcome_of_death(*state_, folder_.path(), status))}});
  }
  Json answer = Json::parse(*line);
  if (const Json* why = answer.find("unjudged_failure")) throw Unjudged(why->text());
  if (const Json* why = answer.find("failure")) throw std::runtime_error(why->text());
  return answer;
}

const TargetInfo& Server::info() {
  if (info_) return *info_;
  const Json answer = alive(ask(Json::object({{"op", "describe"}})), program_);
  if (answer.at("protocol").integer() != protocol_version) {
    throw FileError(program_.path, "was built with another release of warpfuzz; build it again");
  }
  info_ = {answer.at("target").text(), answer.at("backward").flag()};
  for (const Json& variant : answer.at("variants").items()) {
    const Json* kind = variant.find("known_bug");
    info_->variants.push_back(
        {variant.at("name").text(), kind ? kind_named(kind->text()) : std::nullopt});
  }
  return *info_;
}

CaseAnswer Server::ask(const CaseRequest& request) {
  const Json json = ask(to_json(request));
  const Json* died = json.find("died");
  CaseAnswer answer = died == nullptr ? case_answer_from_json(json)
                                      : CaseAnswer{outcome_from_json(*died), state_->choices(),
                                                   state_->input_elements};
  if (answer.context_lost) process_.reset();
  if (died != nullptr && answer.outcome.finding && request.return_case) {
    CaseRequest without_running = request;
    without_running.run = false;
    answer.test = ask(without_running).test;
  }
  return answer;
}

void Server::close() {
  if (!process_) return;
  process_->send("");
  process_->wait();
  process_.reset();
}

void Server::require_support() {
  const Json answer = alive(ask(Json::object({{"op", "unsupported"}})), program_);
  std::string list;
  for (const Json& item : answer.at("unsupported").items()) list += "\n  " + item.text();
  if (!list.empty()) throw Unjudged("the simulator does not support:" + list);
}

}  // namespace wf
