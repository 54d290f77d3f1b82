// The `stream` check: two pieces of work touch the same bytes, and nothing orders them.
//
// The simulator does all work at once, in the order of the calls. So what a GPU would be free to
// overlap is found from vector clocks, not from what happened to run first.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace wf::sim {

class StreamOrder {
 public:
  using StreamId = std::size_t;
  /// For each stream, how much of its work is known to be done.
  using Clock = std::vector<std::uint64_t>;
  static constexpr StreamId legacy = 0;

  enum class Use : std::uint8_t { read, write, atomic };

  struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    Use use = Use::read;
    bool is_watched = false;  ///< A read that the host, unlike other work, may overwrite.
  };

  /// A launch, copy or other call, as reports name it.
  struct Work {
    std::string_view name;         ///< Must outlive this object.
    const void* caller = nullptr;  ///< Where host code asked for it.
    std::uint64_t stream_number = 0;
  };

  struct Conflict {
    Range later;  ///< Cut down to the bytes that both touch.
    Work earlier;
    Use earlier_use = Use::read;
  };

  StreamOrder();

  /// A blocking stream is ordered with the legacy default stream.
  StreamId create(bool blocking);
  /// The stream's work stays pending, and its id is used again only after that.
  void destroy(StreamId stream);

  /// Appends work to a stream. Returns its conflicts with work that need not be done yet: one for
  /// each place in host code that asked for such work.
  std::vector<Conflict> submit(StreamId stream, const Work& work, std::span<const Range> ranges);

  /// The point that a stream has reached, as an event records it.
  const Clock& mark(StreamId stream);
  void stream_waits(StreamId stream, const Clock& mark);
  void host_waits(const Clock& mark);
  void host_waits_for_all();
  /// `time` is the stream's own entry in one of its marks.
  [[nodiscard]] bool host_waited(StreamId stream, std::uint64_t time) const {
    return time <= host_[stream];
  }

  /// Drops what is known about freed bytes, whose addresses may be given out again.
  void forget(std::uint64_t begin, std::uint64_t end);

 private:
  struct Touch {
    std::uint64_t end = 0;
    std::uint64_t time = 0;
    Work work;
  };
  /// Disjoint ranges by their first byte. Only a stream's latest touch of a byte is kept: whatever
  /// is ordered after that is ordered after the earlier ones too.
  using Touches = std::map<std::uint64_t, Touch>;

  struct Logged {
    Range range;
    std::uint64_t time = 0;
    Work work;
  };

  struct Stream {
    bool blocking = false;
    bool destroyed = false;
    Clock clock;
    std::array<Touches, 3> touches;  ///< By `Use`.
    /// What is yet to go into `touches`. Most work is waited for before another stream asks.
    std::vector<Logged> log;

    void index_log();
    void clear();
  };

  static void erase(Touches& touches, std::uint64_t begin, std::uint64_t end);
  [[nodiscard]] bool pending(StreamId stream) const;
  static void find_conflicts(const Stream& other, std::uint64_t done, const Range& range,
                             std::vector<Conflict>& conflicts);

  std::vector<Stream> streams_;
  Clock host_;
};

}  // namespace wf::sim
