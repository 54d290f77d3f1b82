#include <algorithm>
#include <optional>
#include <queue>
#include <utility>

#include "simulator/instructions/decode/flow_graph.hpp"

namespace wf::sim {
namespace {

bool is_register(Slot slot) { return slot.bank == Bank::frame; }

template <typename Visit>
void for_each_op(FlowGraph& graph, Visit visit) {
  for (const std::uint32_t block : graph.order) {
    for (DraftOp& draft : graph.blocks[block].ops) visit(block, draft);
  }
}

/// The first and last op, in layout order, between which a register must keep its value.
struct Lifetime {
  std::uint32_t first = UINT32_MAX;
  std::uint32_t last = 0;
  bool is_read_before_written = false;
  /// It is made and used up with no chance for lanes to stop between, so idle ones never need it.
  bool is_passing = false;
  std::vector<std::uint32_t> reading_blocks;  ///< Those that read it before they write it.
  std::vector<std::uint32_t> writing_blocks;

  void include(std::uint32_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

struct BlockSpan {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
};

void note_uses(const FlowGraph& graph, std::uint32_t block, DraftOp& draft, std::uint32_t position,
               std::vector<Lifetime>& lifetimes) {
  const auto ends_with_block = [&](const std::vector<std::uint32_t>& blocks) {
    return !blocks.empty() && blocks.back() == block;
  };
  for (const Slot slot : draft.inputs()) {
    if (!is_register(slot)) continue;
    Lifetime& lifetime = lifetimes[slot.offset];
    lifetime.include(position);
    if (!ends_with_block(lifetime.writing_blocks) && !ends_with_block(lifetime.reading_blocks)) {
      lifetime.reading_blocks.push_back(block);
    }
  }
  for (const Slot slot : draft.dests()) {
    Lifetime& lifetime = lifetimes[slot.offset];
    lifetime.include(position);
    const bool overwrites = !draft.op.is_guarded || graph.registers[slot.offset].is_temporary;
    if (overwrites && !ends_with_block(lifetime.writing_blocks)) {
      lifetime.writing_blocks.push_back(block);
    }
  }
}

std::vector<Lifetime> find_lifetimes(FlowGraph& graph) {
  std::vector<Lifetime> lifetimes(graph.registers.size());
  std::vector<BlockSpan> spans(graph.blocks.size());
  // For each op, its stretch. Lanes may stop between two, and in a control op, which has none.
  constexpr std::uint32_t no_stretch = 0;
  std::vector<std::uint32_t> stretches;
  std::uint32_t stretch = no_stretch;
  for (const std::uint32_t block : graph.order) {
    spans[block].first = stretches.size();
    ++stretch;
    for (DraftOp& draft : graph.blocks[block].ops) {
      note_uses(graph, block, draft, stretches.size(), lifetimes);
      const bool is_control = draft.op.flow == Flow::control;
      stretches.push_back(is_control ? no_stretch : stretch);
      stretch += is_control ? 1 : 0;
    }
    spans[block].last = stretches.size() - 1;
  }

  const auto predecessors = graph.predecessors();
  std::vector<const Lifetime*> written_for(graph.blocks.size());
  std::vector<const Lifetime*> visited_for(graph.blocks.size());
  for (Lifetime& lifetime : lifetimes) {
    lifetime.is_passing = lifetime.first != UINT32_MAX && lifetime.reading_blocks.empty() &&
                          stretches[lifetime.first] != no_stretch &&
                          stretches[lifetime.first] == stretches[lifetime.last];
    for (const std::uint32_t block : lifetime.writing_blocks) written_for[block] = &lifetime;
    std::vector<std::uint32_t>& live_in = lifetime.reading_blocks;
    while (!live_in.empty()) {
      const std::uint32_t block = live_in.back();
      live_in.pop_back();
      if (std::exchange(visited_for[block], &lifetime) == &lifetime) continue;
      lifetime.include(spans[block].first);
      lifetime.is_read_before_written |= block == 0;
      for (const std::uint32_t predecessor : predecessors[block]) {
        lifetime.include(spans[predecessor].last);
        if (written_for[predecessor] != &lifetime) live_in.push_back(predecessor);
      }
    }
  }
  return lifetimes;
}

/// Numbers the registers of one width that are passing, or that are not, from `count` on. Returns
/// the first number that is left.
std::uint32_t colour(const FlowGraph& graph, const std::vector<Lifetime>& lifetimes,
                     unsigned lane_bytes, bool passing, std::uint32_t count,
                     std::vector<std::uint32_t>& colours) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> by_start;
  for (std::uint32_t i = 0; i < lifetimes.size(); ++i) {
    if (graph.registers[i].lane_bytes == lane_bytes && lifetimes[i].first != UINT32_MAX &&
        lifetimes[i].is_passing == passing) {
      by_start.emplace_back(lifetimes[i].first, i);
    }
  }
  std::ranges::sort(by_start);

  using EndAndColour = std::pair<std::uint32_t, std::uint32_t>;
  std::priority_queue<EndAndColour, std::vector<EndAndColour>, std::greater<>> taken;
  std::vector<std::uint32_t> unused;
  for (const auto& [start, index] : by_start) {
    for (; !taken.empty() && taken.top().first < start; taken.pop()) {
      unused.push_back(taken.top().second);
    }
    if (unused.empty()) unused.push_back(count++);
    colours[index] = unused.back();
    unused.pop_back();
    taken.emplace(lifetimes[index].last, colours[index]);
  }
  return count;
}

}  // namespace

void remove_copies(FlowGraph& graph) {
  struct Writes {
    unsigned count = 0;
    bool is_in_loop = false;
  };
  std::vector<Writes> writes(graph.registers.size());
  for_each_op(graph, [&](std::uint32_t block, DraftOp& draft) {
    for (const Slot slot : draft.dests()) {
      ++writes[slot.offset].count;
      writes[slot.offset].is_in_loop |= graph.blocks[block].is_in_loop;
    }
  });

  std::vector<std::optional<Slot>> replacements(graph.registers.size());
  std::vector<bool> is_relied_on(graph.registers.size());
  const auto replace = [&](Slot& slot) {
    if (!is_register(slot) || !replacements[slot.offset]) return;
    const Slot source = *replacements[slot.offset];
    slot.bank = source.bank;
    slot.offset = source.offset;
  };
  for_each_op(graph, [&](std::uint32_t, DraftOp& draft) {
    if (!draft.is_copy) return;
    Slot source = draft.slots[1];
    replace(source);
    const std::uint32_t dest = draft.slots[0].offset;
    const bool is_steady =
        !is_register(source) || (source.offset != dest && writes[source.offset].count == 1 &&
                                 !writes[source.offset].is_in_loop);
    draft.is_copy = is_steady && !draft.op.is_guarded && writes[dest].count == 1;
    draft.is_copy = draft.is_copy && !is_relied_on[dest];
    if (!draft.is_copy) return;
    replacements[dest] = source;
    if (is_register(source)) is_relied_on[source.offset] = true;
  });

  for (const std::uint32_t block : graph.order) {
    std::erase_if(graph.blocks[block].ops, [](const DraftOp& draft) { return draft.is_copy; });
  }
  for_each_op(graph, [&](std::uint32_t, DraftOp& draft) {
    for (Slot& slot : draft.inputs()) replace(slot);
  });
}

void allocate_registers(FlowGraph& graph, Code& code) {
  const std::vector<Lifetime> lifetimes = find_lifetimes(graph);
  std::vector<std::uint32_t> colours(lifetimes.size());
  // Passing registers share no place with the others, whose idle lanes they would overwrite.
  const auto count_of = [&](unsigned lane_bytes, std::uint32_t& lasting) {
    lasting = colour(graph, lifetimes, lane_bytes, false, 0, colours);
    return colour(graph, lifetimes, lane_bytes, true, lasting, colours);
  };
  code.narrow_bytes = count_of(4, code.lasting_narrow) * Code::unit_bytes;
  code.register_bytes = code.narrow_bytes + count_of(8, code.lasting_wide) * 2 * Code::unit_bytes;

  const auto offset_of = [&](std::uint32_t index) {
    return graph.registers[index].lane_bytes == 4
               ? colours[index] * Code::unit_bytes
               : code.narrow_bytes + colours[index] * 2 * Code::unit_bytes;
  };
  for (std::uint32_t i = 0; i < lifetimes.size(); ++i) {
    if (lifetimes[i].is_read_before_written) {
      code.read_before_written.push_back(
          {.offset = offset_of(i), .lane_bytes = graph.registers[i].lane_bytes});
    }
  }
  std::uint32_t position = 0;
  for_each_op(graph, [&](std::uint32_t, DraftOp& draft) {
    const auto is_passing = [&](Slot slot) { return lifetimes[slot.offset].is_passing; };
    if (!draft.op.is_guarded && std::ranges::all_of(draft.dests(), is_passing)) {
      draft.op.spare_lanes = all_lanes;
    }
    for (Slot& slot : draft.slots) {
      if (!is_register(slot)) continue;
      slot.is_last_use = is_passing(slot) && lifetimes[slot.offset].last == position;
      slot.offset = offset_of(slot.offset);
    }
    ++position;
  });
}

}  // namespace wf::sim
