// tcgen05: allocation, loads and stores, waits and commits. tensor_product.cpp has mma and cp.
#include "simulator/instructions/tensor_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "simulator/instructions/decode/builder.hpp"
#include "simulator/instructions/fragment.hpp"
#include "simulator/instructions/mbarrier.hpp"

namespace wf::sim {
namespace {

TensorMemory& memory_of(ClusterMember& member) {
  if (member.tensor_memory == nullptr) member.tensor_memory = std::make_unique<TensorMemory>();
  return *member.tensor_memory;
}

[[noreturn]] void fail(Warp& warp, const Op& op, FaultKind kind, const std::string& what) {
  warp.checks->findings.stop(warp.fault(kind, op, first_lane(warp.active), what));
}

unsigned column_count(Warp& warp, const Op& op, LaneMask lanes) {
  require_defined_sources(warp, op, lanes, op.sources);
  const auto count = warp.get<u32>(op.source(0), first_lane(lanes));
  if (count < 32 || count > TensorMemory::columns || !std::has_single_bit(count)) {
    fail(warp, op, FaultKind::out_of_bounds,
         fmt::format("{} columns of tensor memory: it takes a power of two from 32 to 512", count));
  }
  return count;
}

/// The source is the number of columns.
void run_alloc(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  TensorMemory& memory = memory_of(member_of(warp));
  const unsigned count = column_count(warp, op, lanes);
  if (!memory.may_allocate) {
    fail(warp, op, FaultKind::sync, "tcgen05.alloc after the block has relinquished its permit");
  }
  const auto free = std::ranges::search_n(memory.allocated_at, count, nullptr);
  if (free.empty()) return retry_later(warp, op, lanes);
  std::ranges::fill(free, warp.place(op));
  const unsigned first = free.begin() - memory.allocated_at.begin();
  for (unsigned column = first; column < first + count; ++column) memory.cells[column].fill({});
  for (const unsigned lane : EachLane{lanes}) set_result(warp, op.dest(), lane, first);
}

/// The sources are the number of columns and the address.
void run_dealloc(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  TensorMemory& memory = memory_of(member_of(warp));
  const unsigned count = column_count(warp, op, lanes);
  const TensorAddress address(warp.get<u32>(op.source(1), first_lane(lanes)));
  for (unsigned column = address.column; column < address.column + count; ++column) {
    if (column >= TensorMemory::columns ||
        std::exchange(memory.allocated_at[column], nullptr) == nullptr) {
      fail(warp, op, FaultKind::out_of_bounds,
           fmt::format("column {} of tensor memory is freed, and is not allocated", column));
    }
  }
  ++warp.grid->progress;
}

void run_relinquish(Registers& registers, const Op& /*op*/, LaneMask /*lanes*/) {
  memory_of(member_of(warp_of(registers))).may_allocate = false;
}

/// How tcgen05.ld and tcgen05.st spread cells over a warp's registers.
struct Transfer {
  enum class Shape : std::uint8_t { s32x32b, s16x64b, s16x128b, s16x256b, s16x32bx2 };

  Shape shape = Shape::s32x32b;
  bool is_packed = false;         ///< A register has the low halves of two cells.
  std::uint16_t second_half = 0;  ///< The columns between those of lanes 0 and 16, in `s16x32bx2`.

  /// The first cell of a lane's register `i`, from the address.
  [[nodiscard]] Cell cell(unsigned lane, unsigned i) const {
    const unsigned width = is_packed ? 2 : 1;
    switch (shape) {
      case Shape::s32x32b: return {lane, width * i};
      case Shape::s16x64b: return {lane / 4 + lane % 2 * 8, width * (2 * i + lane / 2 % 2)};
      case Shape::s16x128b: return {lane / 4 + i % 2 * 8, width * (i / 2 * 4 + lane % 4)};
      case Shape::s16x256b:
        return {lane / 4 + i / 2 % 2 * 8, width * (i / 4 * 8 + lane % 4 * 2 + i % 2)};
      default: return {lane % 16, width * i + lane / 16 * second_half};
    }
  }
};

/// Calls `visit` with each register's index and lane, and its first cell. A warp reaches only its
/// own quarter of the lanes, whichever the address names.
template <typename Visit>
void for_each_word(Warp& warp, const Op& op, LaneMask lanes, unsigned count, Visit visit) {
  require_defined_sources(warp, op, lanes, 1);
  const TensorAddress address(warp.get<u32>(op.source(0), first_lane(lanes)));
  for (unsigned i = 0; i < count; ++i) {
    for (const unsigned lane : EachLane{lanes}) {
      const Cell cell = op.state<Transfer>().cell(lane, i);
      visit(i, lane, warp.index % 4 * warp_size + (address.lane + cell.row) % warp_size,
            address.column + cell.column);
    }
  }
}

/// ptxas makes the first use of a register wait for its load, so the load ends at once here.
void run_load(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  const Completion end = operations_of(warp).tensor_loads.next();
  AsyncAccess access(warp, op, first_lane(lanes), Agent::tcgen05_ld, end);
  TensorAccess memory(access, warp.block->rank);
  const unsigned parts = op.state<Transfer>().is_packed ? 2 : 1;
  const u32 mask = parts == 2 ? 0xFFFF : UINT32_MAX;
  for_each_word(warp, op, lanes, op.dests,
                [&](unsigned i, unsigned lane, unsigned row, unsigned column) {
                  u32 word = 0;
                  Undefined undefined;
                  for (unsigned part = 0; part < parts; ++part) {
                    const TensorMemory::Cell cell = memory.read(row, column + part);
                    word |= (cell.bits & mask) << 16 * part;
                    if (cell.undefined != no_origin)
                      undefined = {undefined.bits | mask << 16 * part, cell.undefined};
                  }
                  set_result(warp, op.dest(i), lane, word, undefined);
                });
  end.timeline->observe(*warp.checks, access.context, end.number);
}

void run_store(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  AsyncAccess access(warp, op, first_lane(lanes), Agent::tcgen05_st,
                     operations_of(warp).tensor_stores.next());
  TensorAccess memory(access, warp.block->rank);
  const unsigned parts = op.state<Transfer>().is_packed ? 2 : 1;
  const u32 mask = parts == 2 ? 0xFFFF : UINT32_MAX;
  for_each_word(warp, op, lanes, op.sources - 1,
                [&](unsigned i, unsigned lane, unsigned row, unsigned column) {
                  const Slot slot = op.source(1 + i);
                  const Undefined undefined = warp.frame->undefined.get(slot, lane);
                  for (unsigned part = 0; part < parts; ++part) {
                    memory.write(
                        row, column + part,
                        {warp.get<u32>(slot, lane) >> 16 * part & mask,
                         (undefined.bits >> 16 * part & mask) != 0 ? undefined.origin : no_origin});
                  }
                });
}

void run_wait_for_stores(Registers& registers, const Op& op, LaneMask /*lanes*/) {
  Warp& warp = warp_of(registers);
  Sequence& stores = operations_of(warp).tensor_stores;
  stores.timeline.observe(*warp.checks, OpContext(warp, op), stores.count);
}

/// The sources are the mbarrier and any mask of blocks.
void run_commit(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  require_defined_sources(warp, op, lanes, op.sources);
  Sequence& products = operations_of(warp).tensor_products;
  const Completion all{&products.timeline, products.count};
  for (const unsigned lane : EachLane{lanes}) {
    const auto mbarrier = warp.get<u32>(op.source(0), lane);
    if (op.sources == 1) arrive_after(warp, op, lane, mbarrier, all);
    for (const unsigned rank : EachLane{op.sources == 1 ? 0U : warp.get<u16>(op.source(1), lane)}) {
      arrive_after(warp, op, lane, addresses::in_block(mbarrier, rank), all);
    }
  }
}

void decode_alloc(Decoder& d) {
  const Address address = d.address(0, d.take_space());
  const Slot first = d.temporary(take_type(d, {Type::b32}));
  d.builder().push_own(Flow::control, run_alloc, {first}, {d.source(1, Type::u32)});
  d.store(address, Type::b32, {first}, lane_bit(0));
  d.converge();
}

void decode_transfer(Decoder& d, bool loads) {
  const auto shape = d.take_one_of({"32x32b", "16x64b", "16x128b", "16x256b", "16x32bx2"});
  const auto repeats = d.take_one_of({"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128"});
  if (!shape || !repeats || !d.take("b32")) d.reject();
  Transfer transfer{static_cast<Transfer::Shape>(*shape),
                    d.take(loads ? "pack::16b" : "unpack::16b")};
  const bool is_split = transfer.shape == Transfer::Shape::s16x32bx2;
  if (is_split) transfer.second_half = literal(d, loads ? 2 : 1);
  const std::vector<Slot> words =
      loads ? d.dests(0, Type::b32) : d.sources(is_split ? 2 : 1, Type::b32);
  constexpr std::array words_per_repeat{1U, 1U, 2U, 4U, 1U};
  if (words.size() != words_per_repeat[*shape] << *repeats) d.reject("wrong number of registers");
  std::vector sources{shared_address(d, loads ? 1 : 0)};
  if (!loads) sources.insert(sources.end(), words.begin(), words.end());
  d.builder().push_own(Flow::plain, loads ? run_load : run_store, loads ? Slots(words) : Slots(),
                       sources, transfer);
}

void decode_commit(Decoder& d) {
  take_cta_group(d);
  d.take("shared::cluster");
  if (!d.take("mbarrier::arrive::one") || !d.take("b64")) d.reject();
  std::vector sources{shared_address(d, 0)};
  if (d.take("multicast::cluster")) sources.push_back(d.source(1, Type::b16));
  d.builder().push_own(Flow::plain, run_commit, {}, sources);
}

void decode_tcgen05(Decoder& d) {
  if (d.take("mma")) return decode_tensor_product(d);
  if (d.take("cp")) return decode_tensor_fill(d);
  if (d.take("commit")) return decode_commit(d);
  if (d.take_one_of({"fence::before_thread_sync", "fence::after_thread_sync"})) return;
  converge_aligned(d);
  if (const auto stores = d.take_one_of({"ld", "st"})) return decode_transfer(d, stores == 0);
  if (d.take("wait::ld")) return;
  if (d.take("wait::st")) {
    d.builder().push_own(Flow::plain, run_wait_for_stores, {}, {});
    return;
  }
  // Each block of a pair allocates the same columns for itself.
  take_cta_group(d);
  if (d.take("alloc")) return decode_alloc(d);
  if (d.take("dealloc") && d.take("b32")) {
    d.builder().push_own(Flow::plain, run_dealloc, {},
                         {d.source(1, Type::u32), d.source(0, Type::u32)});
  } else if (d.take("relinquish_alloc_permit")) {
    d.builder().push_own(Flow::plain, run_relinquish, {}, {});
  } else {
    d.reject();
  }
}

const Family tcgen05{"tcgen05", decode_tcgen05};

}  // namespace

TensorAccess::TensorAccess(AsyncAccess& access, unsigned rank)
    : access_(access),
      memory_(memory_of(
          owner_of(access.warp, access.op, access.operation.lane, addresses::in_block(0, rank)))) {}

TensorMemory::Cell& TensorAccess::cell(unsigned lane, unsigned column, bool writes) {
  Checks& checks = *access_.warp.checks;
  if (column >= TensorMemory::columns || memory_.allocated_at[column] == nullptr) {
    checks.findings.stop(access_.context.fault(
        FaultKind::out_of_bounds, access_.operation.lane,
        fmt::format("{} of column {} of tensor memory, which is not allocated",
                    writes ? "write" : "read", column)));
  }
  lane %= TensorMemory::lanes;
  const std::size_t granule = (column * TensorMemory::lanes + lane) / granule_lanes;
  if (!is_checked_[writes][granule] && checks.findings.checks()) {
    is_checked_[writes][granule] = true;
    memory_.history.access(checks, access_.context, access_.operation, writes, granule, [=] {
      return fmt::format("lane {}, column {} of tensor memory", lane, column);
    });
  }
  return memory_.cells[column][lane];
}

TensorMemory::Cell TensorAccess::read(unsigned lane, unsigned column) {
  const TensorMemory::Cell found = cell(lane, column, false);
  if (found.undefined != TensorMemory::unwritten) return found;
  Checks& checks = *access_.warp.checks;
  if (unwritten_ == no_origin && checks.findings.checks()) {
    Allocation memory;
    memory.name = "tensor memory";
    memory.size = 4 * TensorMemory::lanes * TensorMemory::columns;
    unwritten_ = checks.new_origin(access_.context, Origins::Cause::unwritten,
                                   {access_.warp.thread(access_.operation.lane), memory,
                                    4 * (lane * TensorMemory::columns + column)});
  }
  return {found.bits, unwritten_};
}

void TensorAccess::write(unsigned lane, unsigned column, TensorMemory::Cell value) {
  cell(lane, column, true) = value;
}

unsigned take_cta_group(Decoder& d) {
  const auto index = d.take_one_of({"cta_group::1", "cta_group::2"});
  if (!index) d.reject();
  return *index + 1;
}

}  // namespace wf::sim
