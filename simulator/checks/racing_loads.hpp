// Loads that race with a store. Their bits are undefined, and the race is a fault only once they
// have an effect: spare threads of correct kernels load what others store, and drop it. Shared
// bytes that two stores race for are undefined likewise: CUB sends unwanted items to one slot.
//
// A load that ran before its store has passed its value on by the time that the race shows. So the
// launch is undone and run again, with such loads known beforehand.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "simulator/checks/events.hpp"
#include "simulator/checks/history.hpp"

namespace wf::sim {

/// Two conflicting accesses, in the order in which they ran.
struct Race {
  enum class Hazard : std::uint8_t {
    unordered,
    unacquired,      ///< The earlier one was released, and the later one's thread did not acquire.
    non_coherent,    ///< The later one reads through the read-only cache.
    copy_in_flight,  ///< The earlier one is an asynchronous copy that nobody has waited for.
  };

  struct Side {
    const Place* place = nullptr;
    Actor actor;
    std::uint8_t lane = 0;
    AccessKind kind = AccessKind::load;
  };

  Side later;
  Side earlier;
  std::uint64_t offset = 0;
  Hazard hazard = Hazard::unordered;

  /// `context` is any of the launch.
  [[nodiscard]] Fault fault(const Context& context, const Allocation& buffer,
                            std::vector<Frame> stack) const;
};

/// The bytes of one lane's load that race.
struct RacingBytes {
  std::uint32_t bytes = 0;  ///< Bit i stands for the offset that leaves i when divided by 32.
  OriginId origin = no_origin;

  static RacingBytes of(Extent offsets, OriginId origin);
  [[nodiscard]] bool has(std::uint64_t offset) const { return (bytes >> offset % 32 & 1) != 0; }
};

class RacingLoads {
 public:
  /// Names one lane's load in every run of a launch.
  using LoadId = std::uint64_t;

  struct Reader {
    const Region* region = nullptr;
    Extent offsets;
    Record record = 0;
  };

  void begin_launch(bool is_rerun);
  [[nodiscard]] bool is_rerun() const { return is_rerun_; }

  /// The origin for the bits of the race's load. `later` is the access that is about to happen.
  OriginId add(const Race& race, const LaneAccess& later);
  /// For a load that has run already.
  void add_past(LoadId load, const Race& race, const LaneAccess& store, Extent offsets);
  /// Whether this run has found past loads that the one before did not.
  [[nodiscard]] bool has_new_past_loads() const { return has_new_past_loads_; }
  /// One race for each pair of lines whose load ran first.
  [[nodiscard]] const std::vector<Fault>& past_faults() const { return past_faults_; }

  /// A rerun needs to see each lane of an access only if this holds.
  [[nodiscard]] bool has_past_load_of(const Region& region) const {
    return std::ranges::count(raced_regions_, region.address) != 0;
  }
  /// In a rerun, what is known of a load that is about to happen.
  [[nodiscard]] RacingBytes known(LoadId load) const;
  /// In a rerun, all readers of the 32 bytes around `address`, since a `History` keeps only two.
  /// Null unless a past load raced there.
  std::vector<Reader>* readers_near(std::uint64_t address);
  void forget_readers();

  [[nodiscard]] const Race& race(OriginId origin) const { return entry(origin).race; }
  [[nodiscard]] Fault fault(OriginId origin, const Context& context) const;

 private:
  /// What the races of one instruction with one line, in one buffer, have in common.
  struct Site {
    Allocation buffer;
    std::vector<Frame> stack;
    OriginId first = no_origin;
  };

  struct Entry {
    Race race;
    const Site* site = nullptr;
  };

  [[nodiscard]] const Entry& entry(OriginId origin) const {
    return entries_[origin % computed_flag];
  }

  bool is_rerun_ = false;
  bool has_new_past_loads_ = false;
  std::vector<Entry> entries_;
  std::unordered_map<std::uint64_t, Site> sites_;
  std::unordered_map<LoadId, RacingBytes> past_loads_;
  std::vector<Fault> past_faults_;
  std::vector<std::uint64_t> raced_regions_;  ///< By their addresses.
  std::unordered_map<std::uint64_t, std::vector<Reader>> readers_;
};

}  // namespace wf::sim
