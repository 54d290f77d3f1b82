#include "simulator/engine/jit/jit.hpp"

#include <sys/mman.h>

#include <new>

#include "simulator/engine/executor.hpp"
#include "simulator/engine/jit/basic_block.hpp"

namespace wf::sim {
namespace {

constexpr std::size_t memory_bytes = std::size_t{32} << 20;
constexpr std::size_t page_bytes = 4096;

}  // namespace

Jit::Jit() : workspace_(std::make_unique<Workspace>()) {}

Jit::~Jit() = default;

void Jit::begin_launch(const Grid& grid, std::span<std::uint8_t> counters) {
  Workspace& workspace = *workspace_;
  const bool has_other_counters =
      counters.data() != workspace.counters.data() || counters.size() != workspace.counters.size();
  if (generation_ != grid.program.generation() || has_other_counters || is_full_) {
    entries_.clear();
    if (used_bytes_ != 0) memory_ = {};
    generation_ = grid.program.generation();
    workspace.counters = counters;
    used_bytes_ = 0;
    is_full_ = false;
  }
  workspace.case_number = grid.current_case.number;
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

template <typename Emit>
bool Jit::assemble(Emit emit) {
  // No page is ever both writable and executable.
  const std::size_t first = used_bytes_ / page_bytes * page_bytes;
  const auto protect = [&](int access) {
    return mprotect(memory_.data() + first, used_bytes_ - first, PROT_READ | access) == 0;
  };
  if (!protect(PROT_WRITE)) throw std::bad_alloc();
  // Whatever is thrown from here on ends the launch, and the next one starts afresh.
  is_full_ = true;
  bool fits = true;
  try {
    Assembler assembler({memory_.data() + used_bytes_, memory_bytes - used_bytes_}, *workspace_);
    emit(assembler);
    used_bytes_ += assembler.getSize();
  } catch (const Xbyak::Error& error) {
    if (error != Xbyak::ERR_CODE_IS_TOO_BIG) throw;
    fits = false;
  }
  if (!protect(PROT_EXEC)) {
    if (enter_ != nullptr) throw std::bad_alloc();
    is_forbidden_ = true;
  }
  is_full_ = !fits;
  return fits && !is_forbidden_;
}

void Jit::compile(const Warp& warp, const Op& op, bool is_masked) {
  if (is_full_ || is_forbidden_) return;
  if (used_bytes_ == 0) {
    memory_ = Pages(memory_bytes);
    madvise(memory_.data(), memory_bytes, MADV_NOHUGEPAGE);
    enter_ = nullptr;
    if (!assemble([](Assembler& assembler) { assembler.emit_routines(); })) return;
    enter_ = reinterpret_cast<decltype(enter_)>(const_cast<void*>(workspace_->enter));
  }

  const std::vector<Op>& ops = warp.frame->code->ops;
  JitEntry* entries = warp.frame->entries;
  std::size_t first = &op - ops.data();
  std::size_t end = first + 1;
  while (!entries[first].starts_block) --first;
  while (!entries[end].starts_block) ++end;
  if (entries[first].code[is_masked] != nullptr) return;

  std::vector<EntryPoint> points;
  const auto emit = [&](Assembler& assembler) {
    points = compile_basic_block(assembler, warp, {&ops[first], end - first}, is_masked);
  };
  if (!assemble(emit)) return;
  for (const auto [at, code] : points) entries[at - ops.data()].code[is_masked] = code;
  ++compiled_blocks_;
}

}  // namespace wf::sim
