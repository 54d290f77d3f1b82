// The host's side of the `stream` check: host code touches pinned or managed memory that work it
// has not waited for writes, as when a cudaDeviceSynchronize is forgotten.
//
// Only AddressSanitizer sees host accesses. So between runtime calls those bytes are poisoned, and
// its report of one becomes our fault. Without it, nothing is guarded.
#pragma once

#include <cstdint>
#include <vector>

#include "simulator/checks/stream_order.hpp"

namespace wf::sim {

class HostGuard {
 public:
  struct Write {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    StreamOrder::StreamId stream = StreamOrder::legacy;
    std::uint64_t time = 0;
    StreamOrder::Work work;
  };

  /// Lets the simulator at the bytes for as long as it lives.
  class Lifted {
   public:
    explicit Lifted(HostGuard& guard) : guard_(guard) { guard_.lift(); }
    ~Lifted() { guard_.restore(); }

   private:
    HostGuard& guard_;
  };

  /// Told of the access and of where it returns to. The program ends after it in any case.
  using Handler = void (*)(const Write& write, std::uint64_t address, bool is_store,
                           const void* access);

  explicit HostGuard(const StreamOrder& order) : order_(order) {}

  /// There is one enabled guard in a process.
  void enable(Handler handler);
  void disable() { handler_ = nullptr; }
  [[nodiscard]] bool is_enabled() const { return handler_ != nullptr; }

  // These two need the guard lifted.
  void add(const Write& write);
  void clear() { writes_.clear(); }

 private:
  void lift();
  void restore();
  static void on_sanitizer_report(const char* text);

  const StreamOrder& order_;
  Handler handler_ = nullptr;
  std::vector<Write> writes_;
};

}  // namespace wf::sim
