#include "fuzz/protocol/worker_state.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "fuzz/io/files.hpp"

namespace wf {

void WorkerState::Unmap::operator()(WorkerState* state) const {
  munmap(state, sizeof(WorkerState));
}

WorkerState::Mapping WorkerState::map(const std::filesystem::path& path) {
  const int file = path.empty() ? memfd_create("state", MFD_CLOEXEC)
                                : open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  // The blocks are reserved now: on a full disk, a later store would be a SIGBUS.
  int error = file < 0 ? errno : posix_fallocate(file, 0, sizeof(WorkerState));
  void* memory = mmap(nullptr, sizeof(WorkerState), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (error == 0 && memory == MAP_FAILED) error = errno;
  close(file);
  if (error != 0) throw FileError(path, std::strerror(error));
  return Mapping(static_cast<WorkerState*>(memory));
}

void WorkerState::restart() {
  phase = Phase::starting;
  timed_out = false;
}

void WorkerState::label(Finding& finding) const {
  finding.target = target.data();
  finding.variant = variant.data();
  finding.device = device.data();
}

void WorkerState::avoid_current_input() {
  avoided.at(avoided_count++ % avoided.size()) = input_hash;
}

bool WorkerState::avoids_current_input() const {
  return std::ranges::count(std::span(avoided).first(std::min(avoided_count, avoided.size())),
                            input_hash) != 0;
}

void WorkerState::set_choices(std::span<const std::uint8_t> current) {
  choice_count = std::min(current.size(), choice_bytes.size());
  std::copy_n(current.begin(), choice_count, choice_bytes.begin());
}

bool WorkerState::count_finding(const std::string& signature) {
  const std::size_t hash = std::hash<std::string>{}(signature);
  for (Count& count : findings) {
    if (count.times == 0) count.signature_hash = hash;
    if (count.signature_hash == hash) return ++count.times == 1;
  }
  return false;
}

std::int64_t WorkerState::count_of(const std::string& signature) const {
  const auto* count =
      std::ranges::find(findings, std::hash<std::string>{}(signature), &Count::signature_hash);
  return count == findings.end() ? 0 : count->times;
}

}  // namespace wf
