// Tensor memory, as the tcgen05 instructions reach it.
#pragma once

#include <bitset>

#include "simulator/engine/cluster.hpp"
#include "simulator/instructions/async_access.hpp"
#include "simulator/instructions/types.hpp"

namespace wf::sim {

/// An address in tensor memory has its lane in the high half, and its column in the low one.
struct TensorAddress {
  explicit TensorAddress(u32 address)
      : lane((address >> 16) % TensorMemory::lanes), column(address & 0xFFFF) {}

  unsigned lane;
  unsigned column;
};

/// One operation's checked accesses to the tensor memory of one block.
class TensorAccess {
 public:
  /// Races are looked for in granules of one column and this many lanes.
  static constexpr unsigned granule_lanes = 16;

  TensorAccess(AsyncAccess& access, unsigned rank);

  TensorMemory::Cell read(unsigned lane, unsigned column);
  void write(unsigned lane, unsigned column, TensorMemory::Cell cell);
  /// The check holds for the rest of the cell's granule too.
  TensorMemory::Cell& cell(unsigned lane, unsigned column, bool writes);

 private:
  AsyncAccess& access_;
  TensorMemory& memory_;
  /// By granule, for reads and for writes.
  std::array<std::bitset<TensorMemory::columns * TensorMemory::lanes / granule_lanes>, 2>
      is_checked_;
  OriginId unwritten_ = no_origin;
};

/// Takes `.cta_group::1` or `::2`, and gives the number.
unsigned take_cta_group(Decoder& d);

/// tcgen05.mma and tcgen05.cp, with that word taken.
void decode_tensor_product(Decoder& d);
void decode_tensor_fill(Decoder& d);

}  // namespace wf::sim
