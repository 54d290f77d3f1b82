// The large matrices of wgmma and tcgen05.mma: reading them from shared memory, and their product.
#pragma once

#include <optional>
#include <vector>

#include "simulator/instructions/async_access.hpp"
#include "simulator/instructions/tensor_core.hpp"

namespace wf::sim {

/// A, or B transposed: each row runs along k.
struct Factor {
  Factor(Element element, unsigned rows, unsigned depth)
      : element(element), rows(rows), depth(depth), values(rows * depth), undefined(rows) {}

  /// Sets an element from the low bits of `bits`.
  void set(unsigned row, unsigned k, u32 bits, OriginId origin);
  /// Of each element in a register or in tensor memory. A row always takes 32 bytes there.
  [[nodiscard]] unsigned container_bits() const { return 256 / depth; }
  /// Like `set`, from such a container. In a byte, an e2m1 lies two bits up.
  void set_contained(unsigned row, unsigned k, u32 bits, OriginId origin) {
    set(row, k, element == Element::e2m1 && container_bits() == 8 ? bits >> 2 : bits, origin);
  }
  /// Gives the next row `count` scales, from `byte` of `word` on: ue8m0, or else ue4m3.
  void add_scales(u32 word, OriginId origin, unsigned byte, unsigned count, bool are_powers);
  void negate();

  Element element;
  unsigned rows;
  unsigned depth;
  std::vector<float> values;
  std::vector<OriginId> undefined;  ///< By row. An undefined element spoils all that its row meets.
  std::vector<float> scales;        ///< For block scaling: each row's, for equal parts of k.
};

/// C, and then D, in row-major order.
struct Accumulator {
  Accumulator(Element element, unsigned rows, unsigned columns)
      : element(element), columns(columns), bits(rows * columns) {}

  void spoil(unsigned index, OriginId origin) {
    if (origin == no_origin) return;
    undefined.resize(bits.size());
    undefined[index] = origin;
  }
  [[nodiscard]] OriginId origin(unsigned index) const {
    return undefined.empty() ? no_origin : undefined[index];
  }

  Element element;
  unsigned columns;
  std::vector<u32> bits;
  std::vector<OriginId> undefined;  ///< Empty if all are defined.
};

/// A matrix descriptor, with the fields that wgmma and tcgen05 share.
class MatrixDescriptor {
 public:
  /// The matrix is in the block of `rank`. Ends the launch at a layout that is not modelled.
  MatrixDescriptor(AsyncAccess& access, u64 bits, unsigned rank);

  /// Granule `index` of a row, in a matrix whose rows run along k.
  [[nodiscard]] Value read_along_k(unsigned row, unsigned index) const;
  /// Fills `count` rows of `factor`, from `to` on, with the matrix's from `from` on. A matrix that
  /// `is_transposed` lies with its rows side by side.
  void read(Factor& factor, bool is_transposed, unsigned to, unsigned from, unsigned count) const;

 private:
  [[nodiscard]] u32 address_of(u32 offset) const;
  [[nodiscard]] u32 offset_along_k(unsigned row, unsigned index) const;
  /// Sets `count` values of `factor`, from `first` on and `step` apart, to a granule's elements.
  void read_granule(u32 offset, Factor& factor, unsigned first, unsigned step,
                    unsigned count) const;

  AsyncAccess& access_;
  unsigned rank_;
  u32 start_;
  u32 leading_;
  u32 stride_;
  unsigned first_row_;  ///< Of the swizzle's pattern.
  unsigned span_ = granule_bytes;
  unsigned atom_ = granule_bytes;
};

/// `d += a * transposed(b)`. Rows come in multiples of 8.
void multiply_add(const Warp& warp, const Factor& a, const Factor& b, Accumulator& d,
                  bool saturates);

}  // namespace wf::sim
