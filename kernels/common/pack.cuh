// Sixteen bytes of a row at a time: one access where that is legal, and one an element elsewhere.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/common/dispatch.cuh"

namespace wf::kernels {

inline constexpr int pack_bytes = 16;

/// The number of elements in a pack.
template <class T>
inline constexpr int pack_size = pack_bytes / sizeof(T);

/// The elements `first`, `first + spread`, ... of a row of `width`. Those that fall outside the
/// row are never accessed. Only in a `Piece` may `first` be negative.
struct Span {
  __device__ std::int64_t index(int k) const { return first + k * spread; }
  __device__ bool holds(int k) const {
    return static_cast<std::uint64_t>(index(k)) < static_cast<std::uint64_t>(width);
  }

  /// Whether one 16-byte access at `address` covers exactly these elements.
  template <class T>
  __device__ bool is_one_access(T* address, std::int64_t step) const {
    return (spread * step == 1) & holds(pack_size<T> - 1) &
           (reinterpret_cast<std::uintptr_t>(address) % pack_bytes == 0);
  }

  std::int64_t first;
  std::int64_t width;
  int spread = 1;
};

/// A pack as it lies in memory.
template <class T>
struct alignas(pack_bytes) Pack {
  T at[pack_size<T>];
};

/// A pack in the type that it is computed in.
template <class T>
struct Values {
  __device__ Compute<T>& operator[](int k) { return at[k]; }
  __device__ Compute<T> operator[](int k) const { return at[k]; }

  Compute<T> at[pack_size<T>];
};

/// The values `make(0)`, `make(1)`, ...
template <class T, class Make>
__device__ Values<T> tabulate(Make make) {
  Values<T> values;
#pragma unroll
  for (int k = 0; k < pack_size<T>; ++k) values[k] = make(k);
  return values;
}

/// Combines `term(0)`, `term(1)`, ... of one pack as a tree, which rounds less than a chain.
template <class T, class Op, class Term>
__device__ Compute<T> fold(Op op, Term term) {
  Values<T> values = tabulate<T>(term);
#pragma unroll
  for (int half = pack_size<T> / 2; half > 0; half /= 2) {
#pragma unroll
    for (int k = 0; k < half; ++k) values[k] = op(values[k], values[k + half]);
  }
  return values[0];
}

template <class T>
__device__ Values<T> widen(const Pack<T>& pack) {
  return tabulate<T>([&](int k) { return static_cast<Compute<T>>(pack.at[k]); });
}

template <class T>
__device__ Pack<T> narrow(const Values<T>& values) {
  Pack<T> pack;
#pragma unroll
  for (int k = 0; k < pack_size<T>; ++k) pack.at[k] = static_cast<T>(values[k]);
  return pack;
}

// Going through uint4 keeps the compiler from splitting the access by element.
template <class T>
__device__ Pack<T> load_aligned(const void* address) {
  const uint4 bits = *static_cast<const uint4*>(address);
  Pack<T> pack;
  std::memcpy(&pack, &bits, pack_bytes);
  return pack;
}

template <class T>
__device__ void store_aligned(void* address, const Pack<T>& pack) {
  uint4 bits;
  std::memcpy(&bits, &pack, pack_bytes);
  *static_cast<uint4*>(address) = bits;
}

/// Elements `step` apart in device memory, at any alignment. T is const for an input. `Where` is a
/// `Span`, or a kind of one that knows more.
template <class T>
struct Row {
  using Element = std::remove_const_t<T>;

  /// Gives `fill` for the elements that are outside the row.
  template <class Where = Span>
  __device__ Pack<Element> load_pack(Where span, Element fill) const {
    T* const address = data + span.first * step;
    if (__builtin_expect(span.is_one_access(address, step), true))
      return load_aligned<Element>(address);
    Pack<Element> pack;
#pragma unroll
    for (int k = 0; k < pack_size<T>; ++k) {
      pack.at[k] = span.holds(k) ? address[k * (span.spread * step)] : fill;
    }
    return pack;
  }

  template <class Where = Span>
  __device__ void store_pack(Where span, const Pack<Element>& pack) const {
    T* const address = data + span.first * step;
    if (__builtin_expect(span.is_one_access(address, step), true))
      return store_aligned(address, pack);
#pragma unroll
    for (int k = 0; k < pack_size<T>; ++k) {
      if (span.holds(k)) address[k * (span.spread * step)] = pack.at[k];
    }
  }

  template <class Where = Span>
  __device__ Values<Element> load(Where span, Compute<Element> fill = 0) const {
    return widen(load_pack(span, static_cast<Element>(fill)));
  }

  template <class Where = Span>
  __device__ void store(Where span, const Values<Element>& values) const {
    store_pack(span, narrow(values));
  }

  T* data;
  std::int64_t step;
};

}  // namespace wf::kernels
