// How asynchronous operations reach shared memory, and how other instructions are held to them.
#pragma once

#include <cstdint>
#include <optional>

#include "simulator/engine/access.hpp"
#include "simulator/engine/cluster.hpp"
#include "simulator/instructions/decode/decoder.hpp"

namespace wf::sim {

/// Asynchronous operations move aligned pieces of this many bytes.
inline constexpr unsigned granule_bytes = 16;

/// One operation's accesses to the shared memory of its cluster, a granule at a time.
class AsyncAccess {
 public:
  AsyncAccess(Warp& warp, const Op& op, unsigned lane, Agent agent, Completion completion);

  Value read(std::uint32_t address);
  void write(std::uint32_t address, const Value& value);

  Warp& warp;
  const Op& op;
  const OpContext context;
  Operation operation;

 private:
  Transaction::Location locate(Transaction& transaction, std::uint32_t address, bool writes);

  std::optional<Transaction> reading_;
  std::optional<Transaction> writing_;
};

/// An access of `bytes` to global memory, or with `is_generic` to anything.
Access bulk_access(AccessKind kind, unsigned bytes, bool is_generic = false);

/// Raises a fault unless `value`, which `what` names, is a multiple of `alignment`.
void require_aligned(Warp& warp, const Op& op, unsigned lane, std::uint64_t value,
                     unsigned alignment, std::string_view what);

/// Reports undefined bits in any source of `op`, in `lanes`.
void require_defined_sources(Warp& warp, const Op& op, LaneMask lanes, unsigned count);

/// Ends the launch, at an operand's value that is not modelled.
[[noreturn]] void stop_unsupported(Warp& warp, const Op& op, unsigned lane, std::string_view what);

/// From a control op: lets other warps run, and then runs `op` again in `lanes`.
void retry_later(Warp& warp, const Op& op, LaneMask lanes);

/// In a kernel that has asynchronous operations, emits the check of an ordinary access against
/// them. It goes before the access. A store `needs_fence` before they read it, but for cp.async's.
void emit_async_check(Decoder& d, const Access& access, Slot base, bool needs_fence = true);

/// The memory operand `index` as a 32-bit shared address, from either form.
Slot shared_address(Decoder& d, std::size_t index);
/// The memory operand `index`, or an `[address, coordinates]`, as a generic address.
Slot generic_address(Decoder& d, std::size_t index, ptx::Space space);
/// Rejects the instruction unless the operand is a number.
std::int64_t literal(const Decoder& d, std::size_t index);

/// The offset that a 16-byte piece has when rows of `span` bytes are swizzled in units of `atom`.
/// Both are powers of two.
constexpr std::uint32_t swizzled(std::uint32_t address, unsigned span, unsigned atom = 16,
                                 unsigned first_row = 0) {
  return address ^ ((address / 128 - first_row) * atom & (span - 1));
}

}  // namespace wf::sim
