// tcgen05.mma and tcgen05.cp, which one thread issues for its block or for a pair of blocks.
#include <cmath>

#include "simulator/instructions/decode/builder.hpp"
#include "simulator/instructions/float_modifiers.hpp"
#include "simulator/instructions/half_float.hpp"
#include "simulator/instructions/matrix_tile.hpp"
#include "simulator/instructions/tensor_memory.hpp"

namespace wf::sim {
namespace {

enum class Kind : std::uint8_t { f16, tf32, f8f6f4, i8, mxf8f6f4, mxf4, mxf4nvf4 };

/// The op's sources. After these come the addresses of A's and B's scales, or else any masks of the
/// lanes that are left as they are.
enum Source : std::uint8_t { d_address, a_matrix, b_matrix, instruction_descriptor, adds_d, rest };

struct Product {
  Kind kind = Kind::f16;
  std::uint8_t blocks = 1;
  bool is_a_in_tensor_memory = false;
  std::uint8_t scales = 0;   ///< Of each row, along k.
  std::uint8_t d_shift = 0;  ///< D is first scaled by 2 to minus this.
};

/// The ranks of the blocks that an instruction works on.
LaneMask ranks_of(const Warp& warp, unsigned blocks) {
  return blocks == 1 ? lane_bit(warp.block->rank) : 3U << (warp.block->rank & ~1U);
}

class Multiplication {
 public:
  Multiplication(Warp& warp, const Op& op, unsigned lane)
      : access_(warp, op, lane, Agent::tcgen05_mma, operations_of(warp).tensor_products.next()),
        product_(op.state<Product>()),
        descriptor_(source(instruction_descriptor)),
        rows_((field(24, 5) << 4) / product_.blocks),
        columns_(field(17, 6) << 3) {
    const bool is_dense = field(2, 1) == 0 && (product_.scales == 0 || field(31, 1) == 0);
    if (!is_dense || (rows_ != 64 && rows_ != 128) || columns_ == 0 || columns_ > 256 ||
        columns_ % (8 * product_.blocks) != 0 || (product_.scales != 0 && rows_ != 128)) {
      refuse();
    }
  }

  void run() {
    const LaneMask ranks = ranks_of(access_.warp, product_.blocks);
    Factor b(element_of(field(10, 3)), columns_, depth());
    const unsigned share = columns_ / product_.blocks;
    for (const unsigned rank : EachLane{ranks}) {
      MatrixDescriptor(access_, source(b_matrix), rank)
          .read(b, field(16, 1) != 0, index_of(rank) * share, 0, share);
    }
    if (field(13, 1) != field(14, 1)) b.negate();
    for (const unsigned rank : EachLane{ranks}) run_in_block(rank, b);
  }

 private:
  /// Cells of D that lie side by side.
  struct Granule {
    static constexpr unsigned length = TensorAccess::granule_lanes;

    TensorMemory::Cell* cells;
    Cell first;
    unsigned index;  ///< The first one's, in D's transpose.
    LaneMask lanes;  ///< Bit i is set unless cell i is masked.
  };

  [[nodiscard]] u64 source(unsigned index) const {
    return access_.warp.bits(access_.op.source(index), access_.operation.lane);
  }
  [[nodiscard]] unsigned field(unsigned first, unsigned bits) const {
    return descriptor_ >> first & ((1U << bits) - 1);
  }
  [[noreturn]] void refuse() const {
    stop_unsupported(access_.warp, access_.op, access_.operation.lane,
                     "this instruction descriptor");
  }
  /// A block's place in its pair.
  [[nodiscard]] unsigned index_of(unsigned rank) const { return rank % product_.blocks; }

  [[nodiscard]] unsigned depth() const {
    return product_.kind == Kind::f16    ? 16
           : product_.kind == Kind::tf32 ? 8
           : product_.kind >= Kind::mxf4 ? 64
                                         : 32;
  }

  [[nodiscard]] Element element_of(unsigned code) const {
    using enum Element;
    const auto pick = [&](std::initializer_list<std::optional<Element>> table) {
      if (code >= table.size() || !table.begin()[code]) refuse();
      return *table.begin()[code];
    };
    switch (product_.kind) {
      case Kind::f16: return pick({f16, bf16});
      case Kind::tf32: return pick({{}, {}, tf32});
      case Kind::i8: return pick({u8, s8});
      case Kind::mxf4:
      case Kind::mxf4nvf4: return pick({{}, e2m1});
      default: return pick({e4m3, e5m2, {}, e2m3, e3m2, e2m1});
    }
  }

  [[nodiscard]] Element result_element() const {
    if (product_.kind == Kind::i8) return Element::s32;
    return product_.scales == 0 && field(4, 2) == 0 ? Element::f16 : Element::f32;
  }

  /// Where an element of a block's rows of D lies. With 64 rows, one block uses half of each
  /// quarter of the lanes, and a pair puts the right half of the columns in the upper lanes.
  [[nodiscard]] Cell cell_of(TensorAddress first, unsigned row, unsigned column) const {
    if (rows_ == 128) return {first.lane + row, first.column + column};
    if (product_.blocks == 1) return {first.lane + row / 16 * 32 + row % 16, first.column + column};
    const unsigned half = columns_ / 2;
    return {first.lane + row + column / half * 64, first.column + column % half};
  }

  void read_a(TensorAccess& memory, Factor& a) const {
    const TensorAddress first(source(a_matrix));
    const unsigned bits = a.container_bits();
    for (unsigned row = 0; row < rows_; ++row) {
      for (unsigned k = 0; k < a.depth; ++k) {
        const TensorMemory::Cell cell =
            memory.read(cell_of(first, row, 0).row, first.column + k * bits / 32);
        a.set_contained(row, k, cell.bits >> k * bits % 32, cell.undefined);
      }
    }
  }

  /// Each column has the scales of 32 rows, a byte each, and the quarters of the lanes are alike.
  void read_scales(TensorAccess& memory, Factor& factor, TensorAddress first, unsigned byte) const {
    for (unsigned row = 0; row < factor.rows; ++row) {
      const TensorMemory::Cell cell = memory.read(row % 32, first.column + row / 32);
      factor.add_scales(cell.bits, cell.undefined, byte, product_.scales, field(23, 1) != 0);
    }
  }

  void run_in_block(unsigned rank, Factor b) {
    TensorAccess memory(access_, rank);
    Factor a(element_of(field(7, 3)), rows_, depth());
    if (product_.is_a_in_tensor_memory) {
      read_a(memory, a);
    } else {
      MatrixDescriptor(access_, source(a_matrix), rank).read(a, field(15, 1) != 0, 0, 0, rows_);
    }
    if (product_.scales != 0) {
      read_scales(memory, a, TensorAddress(source(rest)), field(29, 2));
      read_scales(memory, b, TensorAddress(source(rest + 1)), field(4, 2));
    }
    // Tensor memory lies column by column, so this computes D's transpose.
    Accumulator d(result_element(), columns_, rows_);
    if (source(adds_d) != 0) read_d(memory, rank, d);
    multiply_add(access_.warp, b, a, d, field(3, 1) != 0);
    for_each_granule(memory, rank, [&](const Granule& granule) {
      const u32* bits = &d.bits[granule.index];
      if (d.undefined.empty() && granule.lanes == lanes_below(Granule::length)) {
        for (unsigned i = 0; i < Granule::length; ++i) granule.cells[i] = {bits[i], no_origin};
        return;
      }
      for (const unsigned i : EachLane{granule.lanes})
        granule.cells[i] = {bits[i], d.origin(granule.index + i)};
    });
  }

  void read_d(TensorAccess& memory, unsigned rank, Accumulator& d) const {
    for_each_granule(memory, rank, [&](const Granule& granule) {
      std::array<u32, Granule::length> bits;
      OriginId origins = no_origin;
      for (unsigned i = 0; i < Granule::length; ++i) {
        bits[i] = granule.cells[i].bits;
        origins |= granule.cells[i].undefined;
      }
      std::memcpy(&d.bits[granule.index], &bits, sizeof bits);
      for (const unsigned i : EachLane{origins == no_origin ? 0 : granule.lanes})
        d.spoil(granule.index + i,
                memory.read(granule.first.row + i, granule.first.column).undefined);
    });
    if (product_.d_shift == 0) return;
    const float scale = std::ldexp(1.0F, -product_.d_shift);
    for (u32& bits : d.bits) {
      bits = d.element == Element::f16 ? F16::narrow(F16::widen(bits) * scale)
                                       : to_word(from_word<float>(bits) * scale);
    }
  }

  template <typename Visit>
  void for_each_granule(TensorAccess& memory, unsigned rank, Visit visit) const {
    constexpr unsigned length = Granule::length;
    std::array<u32, 4> disabled{};
    for (unsigned i = 0; product_.scales == 0 && access_.op.sources > rest && i < 4; ++i) {
      disabled[i] = source(rest + 4 * index_of(rank) + i);
    }
    const TensorAddress first(source(d_address));
    if (first.lane % length != 0)
      stop_unsupported(access_.warp, access_.op, access_.operation.lane, "D in these lanes");
    for (unsigned column = 0; column < columns_; ++column) {
      for (unsigned row = 0; row < rows_; row += length) {
        const Cell at = cell_of(first, row, column);
        const LaneMask kept = ~disabled[at.row / 32 % 4] >> at.row % 32 & lanes_below(length);
        if (kept != 0)
          visit(Granule{&memory.cell(at.row, at.column, true), at, column * rows_ + row, kept});
      }
    }
  }

  AsyncAccess access_;
  const Product& product_;
  const u32 descriptor_;
  const unsigned rows_;  ///< Of each block.
  const unsigned columns_;
};

void run_product(Registers& registers, const Op& op, LaneMask lanes) {
  require_defined_sources(warp_of(registers), op, lanes, op.sources);
  for (const unsigned lane : EachLane{lanes}) Multiplication(warp_of(registers), op, lane).run();
}

unsigned take_scale_count(Decoder& d, Kind kind) {
  if (!d.take("block_scale")) d.reject();
  const unsigned by_32 = kind == Kind::mxf8f6f4 ? 1 : 2;
  if (const auto size = d.take_one_of({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X"}))
    return 1U << *size;
  return d.take_one_of({"block32", "block16"}) == 1 ? 2 * by_32 : by_32;
}

struct Fill {
  enum class Shape : std::uint8_t {
    s128x256b,
    s128x128b,
    s64x128b_02_13,
    s64x128b_01_23,
    s32x128b
  };

  Shape shape = Shape::s128x256b;
  std::uint8_t blocks = 1;

  /// The row of the matrix that a lane of tensor memory gets.
  [[nodiscard]] unsigned row_of(unsigned lane) const {
    switch (shape) {
      case Shape::s64x128b_02_13: return lane % 64;
      case Shape::s64x128b_01_23: return lane / 64 * 32 + lane % 32;
      case Shape::s32x128b: return lane % 32;
      default: return lane;
    }
  }
};

/// The sources are the address and the matrix descriptor.
void fill_block(AsyncAccess& access, unsigned rank) {
  const auto& fill = access.op.state<Fill>();
  const unsigned issuer = access.operation.lane;
  const TensorAddress first(access.warp.get<u32>(access.op.source(0), issuer));
  const MatrixDescriptor matrix(access, access.warp.get<u64>(access.op.source(1), issuer), rank);
  TensorAccess memory(access, rank);
  for (unsigned lane = 0; lane < TensorMemory::lanes; ++lane) {
    for (unsigned i = 0; i < (fill.shape == Fill::Shape::s128x256b ? 2 : 1); ++i) {
      const Value granule = matrix.read_along_k(fill.row_of(lane), i);
      for (unsigned word = 0; word < 4; ++word) {
        const Undefined undefined = granule.undefined_in(4 * word, 4);
        memory.write(lane, first.column + 4 * i + word,
                     {static_cast<u32>(granule.bits(4 * word, 4)),
                      undefined ? undefined.origin : no_origin});
      }
    }
  }
}

void run_fill(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  require_defined_sources(warp, op, lanes, op.sources);
  for (const unsigned lane : EachLane{lanes}) {
    AsyncAccess access(warp, op, lane, Agent::tcgen05_cp,
                       operations_of(warp).tensor_products.next());
    for (const unsigned rank : EachLane{ranks_of(warp, op.state<Fill>().blocks)})
      fill_block(access, rank);
  }
}

}  // namespace

void decode_tensor_product(Decoder& d) {
  const auto kind = d.take_one_of({"kind::f16", "kind::tf32", "kind::f8f6f4", "kind::i8",
                                   "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  if (!kind || d.take("ws") || d.take("sp")) d.reject();
  Product product{static_cast<Kind>(*kind), static_cast<std::uint8_t>(take_cta_group(d)),
                  d.operand(1).kind == ptx::Operand::Kind::address};
  d.take_prefixed("collector::a::");
  std::vector<Slot> others;
  std::size_t next = 4;
  if (product.kind >= Kind::mxf8f6f4) {
    product.scales = take_scale_count(d, product.kind);
    others = {shared_address(d, 4), shared_address(d, 5)};
    next = 6;
  } else if (d.operand(4).kind == ptx::Operand::Kind::vector) {
    others = d.sources(next++, Type::b32);
    if (others.size() != 4 * product.blocks) d.reject("wrong number of masks");
  }
  std::vector sources{shared_address(d, 0),
                      product.is_a_in_tensor_memory ? shared_address(d, 1) : d.source(1, Type::b64),
                      d.source(2, Type::b64), d.source(3, Type::b32), d.source(next++, Type::pred)};
  if (product.kind <= Kind::tf32 && d.operand_count() > next) product.d_shift = literal(d, next++);
  require_operands(d, next);
  sources.insert(sources.end(), others.begin(), others.end());
  d.builder().push_own(Flow::plain, run_product, {}, sources, product);
}

void decode_tensor_fill(Decoder& d) {
  auto shape = d.take_one_of({"128x256b", "128x128b", "warpx2::02_13", "warpx2::01_23", "warpx4"});
  if (!shape || (*shape >= 2 && !d.take(*shape == 4 ? "32x128b" : "64x128b"))) d.reject();
  const Fill fill{static_cast<Fill::Shape>(*shape), static_cast<std::uint8_t>(take_cta_group(d))};
  d.builder().push_own(Flow::plain, run_fill, {}, {shared_address(d, 0), d.source(1, Type::b64)},
                       fill);
}

}  // namespace wf::sim
