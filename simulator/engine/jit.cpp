#include "simulator/engine/jit.hpp"

#include <sys/mman.h>

#include <new>

#include "simulator/engine/executor.hpp"

namespace wf::sim {
namespace {

constexpr std::size_t page_bytes = 4096;

}  // namespace

void Jit::begin_launch(const Grid& grid, std::span<std::uint8_t> counters) {
  const bool has_other_counters = counters.data() != workspace_.counters.data() ||
                                  counters.size() != workspace_.counters.size();
  if (generation_ != grid.program.generation() || has_other_counters || is_full_) {
    entries_.clear();
    if (used_bytes_ != 0) memory_ = {};
    generation_ = grid.program.generation();
    workspace_.counters = counters;
    used_bytes_ = 0;
    is_full_ = false;
  }
  workspace_.case_number = grid.current_case.number;
  compile_after_ = grid.uses_vector_code() ? grid.program.tuning.compile_after : UINT32_MAX;
}

JitEntry* Jit::entries(const Code& code) {
  std::vector<JitEntry>& entries = entries_[&code];
  if (!entries.empty()) return entries.data();
  entries.resize(code.ops.size() + 1);
  entries.front().starts_block = entries.back().starts_block = true;
  for (const BasicBlock& block : code.blocks) {
    if (block.first != nullptr) entries[block.first - code.ops.data()].starts_block = true;
  }
  return entries.data();
}

const Op* Jit::run_handler(Warp& warp, const Op& op, LaneMask lanes) noexcept {
  try {
    op.run(warp, op, lanes);
    if (!warp.on_slow_path && !warp.must_reschedule) return nullptr;
  } catch (...) {
    warp.executor->jit.thrown_ = std::current_exception();
  }
  return &op + 1;
}

CompiledBlock Jit::add_code(const Warp& warp, std::span<const Op> ops, bool is_masked) {
  const Program& program = warp.grid->program;
  const bool is_first = used_bytes_ == 0;
  if (is_first) {
    memory_ = Pages(program.tuning.compiled_bytes);
    madvise(memory_.data(), memory_.size(), MADV_NOHUGEPAGE);
    workspace_.enter = nullptr;
  }
  // No page is ever both writable and executable.
  const std::size_t first_page = used_bytes_ / page_bytes * page_bytes;
  const auto protect = [&](int access) {
    return mprotect(memory_.data() + first_page, used_bytes_ - first_page, PROT_READ | access) == 0;
  };
  // Whatever is thrown from here on ends the launch, and the next one starts afresh.
  is_full_ = true;
  if (!protect(PROT_WRITE)) throw std::bad_alloc();
  CompiledBlock block =
      program.compile(std::span(memory_.data(), memory_.size()).subspan(used_bytes_), workspace_,
                      warp, ops, is_masked);
  used_bytes_ += block.bytes;
  if (!protect(PROT_EXEC)) {
    if (!is_first) throw std::bad_alloc();
    is_forbidden_ = true;
    return {};
  }
  is_full_ = block.bytes == 0;
  return block;
}

void Jit::compile(const Warp& warp, const Op& op, bool is_masked) {
  if (is_full_ || is_forbidden_) return;
  const std::vector<Op>& ops = warp.frame->code->ops;
  JitEntry* entries = warp.frame->entries;
  std::size_t first = &op - ops.data();
  std::size_t end = first + 1;
  while (!entries[first].starts_block) --first;
  while (!entries[end].starts_block) ++end;
  if (entries[first].code[is_masked] != nullptr) return;

  const CompiledBlock block = add_code(warp, {&ops[first], end - first}, is_masked);
  for (const auto [at, code] : block.entry_points) entries[at - ops.data()].code[is_masked] = code;
  compiled_blocks_ += block.bytes != 0 ? 1 : 0;
}

}  // namespace wf::sim
