#include "simulator/engine/grid.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "simulator/engine/special_registers.hpp"
#include "simulator/ptx/pointer_sources.hpp"

namespace wf::sim {
namespace {

constexpr std::uint64_t workspace_bytes = 64;
/// Settling the masks of a larger region could take longer than a launch that hardly touches it.
constexpr std::uint64_t largest_deferring = std::uint64_t{256} << 20;

}  // namespace

Grid::Grid(Program& program, AddressSpace& space, ReductionLog* reductions)
    : program(program),
      space(space),
      reductions(reductions),
      thread_banks_(warp_size * thread_bank_bytes) {}

Fault Grid::unsupported(std::string message) const {
  const KernelInfo& info = kernel().info();
  return {.message = std::move(message),
          .place = info.place,
          .kernel = info.pretty_name,
          .stack = {{info.place, info.pretty_name}}};
}

void Grid::begin(const Launch& launch) {
  launch_ = launch;
  ++serial_;
  ++current_case.launches;
  earlier_output_ = output.size();
  if (!pointers_.empty()) pointers_.clear();
  uses_vector_code_ = program.uses_vector_code();
  block_threads_ = launch_.block[0] * launch_.block[1] * launch_.block[2];
  if (std::exchange(generation_, program.generation()) != program.generation())
    constant_banks_.clear();
  if (launch_.cooperative) {
    if (workspace_ == nullptr) workspace_ = space.allocate(workspace_bytes, MemoryKind::variable);
    if (workspace_ == nullptr) throw std::bad_alloc();
    workspace_->name = "grid sync workspace";
    Memory(space).fill(workspace_->address, 0, workspace_bytes);
  }
  fill_thread_banks();
}

void Grid::end() {
  // A share's copies are only cleared.
  if (!is_share()) std::ranges::for_each(touched_, &Region::settle_masks);
  touched_.clear();
  for (Region* region : freed_) space.free(*region);
  freed_.clear();
}

void Grid::rewind() {
  output.resize(earlier_output_);
  if (is_share()) reductions->clear();
  for (Region* region : freed_) region->is_freed = false;
  freed_.clear();
}

void copy_arguments(Program& program, const Launch& launch) {
  const KernelInfo& info = launch.kernel->info();
  program.parameters.size = info.parameter_bytes;
  for (std::size_t i = 0; i < info.parameters.size(); ++i) {
    const auto [offset, size] = info.parameters[i];
    std::byte* to = program.parameters.data + offset;
    if (size == 4 || size == 8) {
      copy_small(to, launch.arguments[i], size);
    } else {
      std::memcpy(to, launch.arguments[i], size);
    }
  }
}

std::uint64_t Grid::value_of(const LaunchConstant& constant) const {
  using enum LaunchConstant::Kind;
  switch (constant.kind) {
    case parameter: {
      std::uint64_t bits = 0;
      std::memcpy(&bits, program.parameters.data + constant.index, sizeof bits);
      const unsigned unused = 64 - 8 * ptx::size_of(constant.slot.type);
      bits <<= unused;
      return ptx::is_signed(constant.slot.type) ? static_cast<std::int64_t>(bits) >> unused
                                                : bits >> unused;
    }
    case block_extent: return launch_.block[constant.index];
    case grid_extent: return launch_.grid[constant.index];
    case sm_count: return launch_.sm_count;
    case dynamic_shared_bytes: return launch_.dynamic_shared_bytes;
    case total_shared_bytes:
      return kernel().info().static_shared_bytes + launch_.dynamic_shared_bytes;
    case workspace: return launch_.cooperative ? workspace_->address >> (32 * constant.index) : 0;
    case grid_id: return launch_.grid_id != 0 ? launch_.grid_id : current_case.launches;
    case contracts: return to_word(current_case.schedule.contract);
  }
  return 0;
}

std::byte* Grid::constants(const Code& code) {
  ConstantBank& bank = constant_banks_[&code];
  if (bank.launch == serial_) return bank.bytes.data();
  if (bank.launch == 0) {
    bank.bytes = Pages(code.constants.size());
    std::ranges::copy(code.constants, bank.bytes.data());
  }
  bank.launch = serial_;
  for (const LaunchConstant& constant : code.launch_constants) {
    std::byte* lanes = bank.bytes.data() + constant.slot.offset;
    const std::uint64_t value = value_of(constant);
    if (constant.slot.lane_bytes == 8) {
      std::fill_n(reinterpret_cast<std::uint64_t*>(lanes), warp_size, value);
    } else {
      std::fill_n(reinterpret_cast<std::uint32_t*>(lanes), warp_size, value);
    }
  }
  return bank.bytes.data();
}

std::byte* Grid::thread_bank(unsigned warp) const {
  return thread_banks_.data() + warp * thread_bank_bytes;
}

void Grid::fill_thread_banks() {
  // The indices in a one-dimensional block do not depend on its length.
  const bool is_line = block_threads_ == launch_.block[0];
  const ptx::Extents extents = is_line ? ptx::Extents{UINT32_MAX, 1, 1} : launch_.block;
  if (std::exchange(thread_bank_extents_, extents) != extents) filled_thread_banks_ = 0;
  for (unsigned& warp = filled_thread_banks_; warp * warp_size < block_threads_; ++warp) {
    fill_thread_bank(thread_bank(warp), warp, extents);
  }
}

ptx::Extents Grid::block_index(std::uint32_t number) const {
  return unflatten(linear_index(number), launch_.grid);
}

ThreadName Grid::thread(Actor actor, unsigned lane) const {
  return {block_index(actor.block), unflatten(actor.warp * warp_size + lane, launch_.block)};
}

void Grid::touch_first(Region& region) {
  region.launch = serial_;
  region.launch_index = touched_.size();
  region.defers_masks = region.size <= largest_deferring && !region.is_giant;
  touched_.push_back(&region);
}

const std::vector<std::uint64_t>& Grid::pointers_behind(const Op& op) {
  const auto [entry, is_new] = pointers_.try_emplace(&op);
  if (!is_new) return entry->second;
  const FunctionSource& function = *kernel().functions().front();
  for (const auto [parameter, offset] : ptx::pointer_sources(
           *function.syntax, function.body, function.body.instructions[op.site->instruction])) {
    const KernelInfo::Parameter& bytes = kernel().info().parameters[parameter];
    if (offset < 0 || offset + sizeof(std::uint64_t) > bytes.size) continue;
    std::memcpy(&entry->second.emplace_back(), program.parameters.data + bytes.offset + offset,
                sizeof(std::uint64_t));
  }
  return entry->second;
}

void Grid::free_later(Region& region) {
  region.is_freed = true;
  freed_.push_back(&region);
}

}  // namespace wf::sim
