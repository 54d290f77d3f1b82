#include "simulator/instructions/matrix_tile.hpp"

#include <algorithm>
#include <cstring>

#include "simulator/instructions/float_modifiers.hpp"
#include "simulator/instructions/half_float.hpp"

namespace wf::sim {
namespace {

template <FloatFormat format>
float small_float(u32 bits) {
  static const std::array<float, 256>& values = byte_values(format);
  return values[bits % values.size()];
}

float value_of(Element element, u32 bits) {
  switch (element) {
    case Element::f16: return F16::widen(bits);
    case Element::bf16: return Bf16::widen(bits);
    case Element::tf32: return from_word<float>(bits & 0xFFFFE000);
    case Element::e4m3: return small_float<formats::e4m3>(bits);
    case Element::e5m2: return small_float<formats::e5m2>(bits);
    case Element::e3m2: return small_float<formats::e3m2>(bits);
    case Element::e2m3: return small_float<formats::e2m3>(bits);
    case Element::e2m1: return small_float<formats::e2m1>(bits);
    case Element::s8: return static_cast<std::int8_t>(bits);
    case Element::u8: return bits & 0xFF;
    default: return from_word<float>(bits);
  }
}

/// How many bytes element `index` of a granule reaches into. One of six bits may span two.
unsigned bytes_of(unsigned index, unsigned width) { return (index * width % 8 + width + 7) / 8; }

/// That element, in the low bits.
u32 bits_in(const std::byte* granule, unsigned index, unsigned width) {
  u32 word = 0;
  copy_small(&word, granule + index * width / 8, bytes_of(index, width));
  return word >> index * width % 8;
}

/// Like `value_of`, for the eight of a granule at once.
std::array<float, 8> halves_in(const std::byte* granule, Element element) {
  using Halves [[gnu::vector_size(16), gnu::aligned(1)]] = std::uint16_t;
  using Bits [[gnu::vector_size(32)]] = s32;
  using Floats [[gnu::vector_size(32)]] = float;
  const Bits bits = __builtin_convertvector(*reinterpret_cast<const Halves*>(granule), Bits);
  if (element == Element::bf16) return std::bit_cast<std::array<float, 8>>(bits << 16);
  const Bits size = bits & 0x7FFF;
  const auto subnormal = reinterpret_cast<Bits>(__builtin_convertvector(size, Floats) * 0x1p-24F);
  const Bits bias = size >= s32{F16::inf} ? Bits{} + (224 << 23) : Bits{} + (112 << 23);
  return std::bit_cast<std::array<float, 8>>((size < 0x400 ? subnormal : (size << 13) + bias) |
                                             (bits ^ size) << 16);
}

void multiply_floats(const Grid& grid, const Factor& a, const Factor& b, Accumulator& d) {
  constexpr unsigned side = 32;
  FloatProduct tile;
  tile.capability = grid.launch().capability;
  tile.issued_by = FloatProduct::Instruction::asynchronous;
  tile.a_element = a.element;
  tile.b_element = b.element;
  tile.d_element = d.element;
  for (unsigned left = 0; left < b.rows; left += side) {
    const unsigned n = std::min(side, b.rows - left);
    for (std::size_t j = 0; j < n; ++j) {
      const std::span row = std::span(b.values).subspan((left + j) * b.depth, b.depth);
      for (std::size_t k = 0; k < row.size(); ++k) tile.b[k * n + j] = row[k];
    }
    for (unsigned top = 0; top < a.rows; top += side) {
      const unsigned m = std::min(side, a.rows - top);
      const auto for_each_sum = [&](auto visit) {
        for (std::size_t i = 0; i < m; ++i) {
          u32* row = &d.bits[(top + i) * d.columns + left];
          for (std::size_t j = 0; j < n; ++j) visit(tile.c[i * n + j], row[j]);
        }
      };
      tile.shape = {m, n, a.depth};
      std::copy_n(&a.values[top * a.depth], m * a.depth, tile.a.begin());
      const auto multiply = grid.uses_vector_code() ? multiply_add_fast : multiply_add_portably;
      if (d.element == Element::f16) {
        for_each_sum([](float& sum, u32 bits) { sum = F16::widen(bits); });
        multiply(tile);
        for_each_sum([](float sum, u32& bits) { bits = F16::narrow(sum); });
      } else {
        for_each_sum([](float& sum, u32 bits) { sum = from_word<float>(bits); });
        multiply(tile);
        for_each_sum([](float sum, u32& bits) { bits = to_word(canonical(sum)); });
      }
    }
  }
}

/// For integers, where it is exact, and block-scaled floats.
void multiply_in_doubles(const Factor& a, const Factor& b, Accumulator& d, bool saturates) {
  const unsigned parts = a.scales.empty() ? 1 : a.scales.size() / a.rows;
  const unsigned length = a.depth / parts;
  for (unsigned i = 0; i < a.rows; ++i) {
    for (unsigned j = 0; j < b.rows; ++j) {
      u32& bits = d.bits[i * d.columns + j];
      double sum = d.element == Element::s32 ? static_cast<double>(static_cast<s32>(bits))
                                             : double{from_word<float>(bits)};
      for (unsigned part = 0; part < parts; ++part) {
        double dot = 0;
        for (unsigned k = part * length; k < (part + 1) * length; ++k) {
          dot += double{a.values[i * a.depth + k]} * b.values[j * b.depth + k];
        }
        sum +=
            a.scales.empty() ? dot : dot * a.scales[i * parts + part] * b.scales[j * parts + part];
      }
      if (d.element == Element::s32) {
        bits = static_cast<s64>(saturates ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : sum);
      } else {
        bits =
            encode(formats::f32, sum, std::abs(sum) < 0x1p128 ? Rounding::zero : Rounding::nearest);
      }
    }
  }
}

bool is_defined(const Factor& factor) {
  return std::ranges::count(factor.undefined, no_origin) == factor.rows;
}

}  // namespace

void Factor::set(unsigned row, unsigned k, u32 bits, OriginId origin) {
  values[row * depth + k] = value_of(element, bits);
  if (origin != no_origin) undefined[row] = worse_of(undefined[row], origin);
}

void Factor::add_scales(u32 word, OriginId origin, unsigned byte, unsigned count, bool are_powers) {
  OriginId& of_row = undefined[scales.size() / count];
  of_row = worse_of(of_row, origin);
  for (unsigned i = byte; i < byte + count; ++i) {
    const u32 bits = word >> i % 4 * 8 & 0xFF;
    const float power = bits == 0xFF ? NAN : std::ldexp(1.0F, static_cast<int>(bits) - 127);
    scales.push_back(are_powers ? power : value_of(Element::e4m3, bits & 0x7F));
  }
}

void Factor::negate() {
  for (float& value : values) value = -value;
}

MatrixDescriptor::MatrixDescriptor(AsyncAccess& access, u64 bits, unsigned rank)
    : access_(access),
      rank_(rank),
      start_((bits & 0x3FFF) << 4),
      leading_((bits >> 16 & 0x3FFF) << 4),
      stride_((bits >> 32 & 0x3FFF) << 4),
      first_row_(bits >> 49 & 7) {
  const bool is_wgmma = access.operation.agent == Agent::wgmma;
  const unsigned mode = bits >> 61 & (is_wgmma ? 6 : 7);
  if (!is_wgmma && ((mode % 2 == 1 && mode != 1) || (bits >> 52 & 1) != 0)) {
    stop_unsupported(access.warp, access.op, access.operation.lane, "this matrix descriptor");
  }
  if (mode != 0) span_ = mode <= 2 ? 128 : mode == 4 ? 64 : 32;
  if (mode == 1) atom_ = 32;
}

u32 MatrixDescriptor::address_of(u32 offset) const {
  const u32 place = swizzled(start_ + offset, span_, atom_, first_row_);
  return addresses::in_block(access_.warp.grid->kernel().compact_address(place), rank_);
}

u32 MatrixDescriptor::offset_along_k(unsigned row, unsigned index) const {
  const u32 step = span_ == granule_bytes ? leading_ : granule_bytes;
  return row / 8 * stride_ + row % 8 * span_ + index * step;
}

Value MatrixDescriptor::read_along_k(unsigned row, unsigned index) const {
  return access_.read(address_of(offset_along_k(row, index)));
}

void MatrixDescriptor::read_granule(u32 offset, Factor& factor, unsigned first, unsigned step,
                                    unsigned count) const {
  const Value granule = access_.read(address_of(offset));
  const unsigned width = width_of(factor.element);
  float* values = &factor.values[first];
  if (width == 16) {
    const std::array halves = halves_in(granule.data.data(), factor.element);
    for (std::size_t i = 0; i < count; ++i) values[i * step] = halves[i];
  } else {
    for (std::size_t i = 0; i < count; ++i)
      values[i * step] = value_of(factor.element, bits_in(granule.data.data(), i, width));
  }
  for (unsigned i = 0; !granule.is_defined && i < count; ++i) {
    OriginId& of_row = factor.undefined[(first + i * step) / factor.depth];
    if (const Undefined undefined = granule.undefined_in(i * width / 8, bytes_of(i, width)))
      of_row = worse_of(of_row, undefined.origin);
  }
}

void MatrixDescriptor::read(Factor& factor, bool is_transposed, unsigned to, unsigned from,
                            unsigned count) const {
  // Any type has two granules along k.
  const unsigned per_granule = factor.depth / 2;
  if (!is_transposed) {
    for (unsigned i = 0; i < 2 * count; ++i) {
      read_granule(offset_along_k(from + i / 2, i % 2), factor, (2 * to + i) * per_granule, 1,
                   per_granule);
    }
    return;
  }
  // A swizzle exchanges the meanings of the two offsets.
  const auto [between_spans, between_groups] =
      span_ == granule_bytes ? std::pair{stride_, leading_} : std::pair{leading_, stride_};
  const unsigned group = 128 / atom_;
  for (unsigned k = 0; k < factor.depth; ++k) {
    for (unsigned row = 0; row < count; row += per_granule) {
      const u32 across = (from + row) / per_granule * granule_bytes;
      read_granule(across / span_ * between_spans + across % span_ + k / group * between_groups +
                       k % group * span_,
                   factor, (to + row) * factor.depth + k, factor.depth,
                   std::min(per_granule, count - row));
    }
  }
}

void multiply_add(const Warp& warp, const Factor& a, const Factor& b, Accumulator& d,
                  bool saturates) {
  if (d.element == Element::s32 || !a.scales.empty()) {
    multiply_in_doubles(a, b, d, saturates);
  } else {
    multiply_floats(*warp.grid, a, b, d);
  }
  if (d.undefined.empty() && is_defined(a) && is_defined(b)) return;
  d.undefined.resize(d.bits.size());
  for (unsigned i = 0; i < a.rows; ++i) {
    for (unsigned j = 0; j < b.rows; ++j) {
      OriginId& origin = d.undefined[i * d.columns + j];
      if ((origin | a.undefined[i] | b.undefined[j]) == no_origin) continue;
      origin = worse_of(worse_of(origin, a.undefined[i]), b.undefined[j]) | computed_flag;
    }
  }
}

}  // namespace wf::sim
