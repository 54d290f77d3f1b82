// Threads that help one caller with a large launch or copy.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

namespace wf::sim {

class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ~ThreadPool();

  /// The caller counts as one. The others start when they are first needed.
  void resize(unsigned threads);

  /// Runs `task` for each index below `count`. That is at most the size. An
  /// index goes to the same thread each time, or to the caller if that thread is late or missing,
  /// as after a fork. Once all are done, it throws what any has thrown.
  void run(unsigned count, const std::function<void(unsigned)>& task);

  /// As memmove, and as `zero_pages`.
  void copy(void* to, const void* from, std::size_t bytes);
  void zero(void* first, std::size_t bytes);

 private:
  struct Helper;

  void add_helper();
  /// Gives `work` pieces of `bytes`.
  template <typename Work>
  void share_out(std::size_t bytes, Work work);

  unsigned size_ = 1;
  std::vector<std::shared_ptr<Helper>> helpers_;
};

}  // namespace wf::sim
