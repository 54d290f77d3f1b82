#include "fuzz/worker/requests.hpp"

#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "fuzz/finding/unjudged.hpp"

namespace wf {
namespace {

std::map<std::string, RequestHandler>& handlers() {
  static std::map<std::string, RequestHandler> all;
  return all;
}

Json answer(Worker& worker, const std::string& line) {
  try {
    const Json request = Json::parse(line);
    return handlers().at(request.at("op").text())(worker, request);
  } catch (const Unjudged& why) {
    return Json::object({{"unjudged_failure", why.what()}});
  } catch (const std::exception& error) {
    return Json::object({{"failure", error.what()}});
  }
}

}  // namespace

bool register_request(std::string op, RequestHandler handler) {
  return handlers().emplace(std::move(op), handler).second;
}

void serve(Worker& worker) {
  // What launchers and kernels print must not mix with the answers.
  std::FILE* answers = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line) && !line.empty();) {
    const std::string text = answer(worker, line).dump() + '\n';
    std::fwrite(text.data(), 1, text.size(), answers);
    std::fflush(answers);
  }
}

}  // namespace wf
