#include "simulator/instructions/compile/quarter.hpp"

#include <algorithm>

namespace wf::sim {

using Xbyak::Ymm;

Quarter::Quarter(Assembler& assembler, const Code& code, bool is_masked,
                 std::optional<unsigned> index)
    : x(assembler), code_(code), is_masked_(is_masked), index_(index) {}

Quarter::Key Quarter::key_of(Slot slot, unsigned half) {
  return static_cast<Key>(slot.bank) << 32 | (slot.offset + half);
}

Xbyak::RegExp Quarter::in_quarter(const Xbyak::RegExp& first, unsigned vectors) const {
  if (index_) return first + *index_ * vectors * vector_bytes;
  return first + host::quarter * static_cast<int>(vectors);
}

Xbyak::RegExp Quarter::address(Slot slot, unsigned half) const {
  const std::size_t offset = slot.offset + half * vector_bytes;
  switch (slot.bank) {
    case Bank::frame: return in_quarter(host::frame_bank + offset, slot.lane_bytes / 4);
    case Bank::thread: return in_quarter(host::thread_bank + offset, slot.lane_bytes / 4);
    // Every lane of these two is the same.
    case Bank::constant: return host::constant_bank + slot.offset;
    default: return host::block_bank + slot.offset;
  }
}

std::optional<Ymm> Quarter::find(Key key, Nans nans) {
  const auto found = std::ranges::find(held_, std::optional(key), &Held::key);
  if (found == held_.end()) return std::nullopt;
  const auto index = static_cast<int>(found - held_.begin());
  found->last_use = now_;
  if (nans == Nans::exact) make_exact(index);
  return Ymm(index);
}

Vector Quarter::value(Slot slot, unsigned half, Nans nans) {
  if (const auto held = find(key_of(slot, half), nans)) return {*held};
  return {x.ptr[address(slot, half)]};
}

Ymm Quarter::in_register(Slot slot, unsigned half, Nans nans) {
  if (const auto held = find(key_of(slot, half), nans)) return *held;
  const Ymm loaded = fresh();
  x.vmovups(loaded, x.ptr[address(slot, half)]);
  held_[loaded.getIdx()].key = key_of(slot, half);
  return loaded;
}

Ymm Quarter::widened(Slot slot, unsigned half, bool is_signed) {
  const std::optional<Ymm> held = find(key_of(slot, 0));
  const Ymm wide = fresh();
  const auto extend = [&](const Xbyak::Operand& four) {
    is_signed ? x.vpmovsxdq(wide, four) : x.vpmovzxdq(wide, four);
  };
  if (!held) {
    extend(x.ptr[address(slot, 0) + half * vector_bytes / 2]);
  } else if (half == 0) {
    extend(Xbyak::Xmm(held->getIdx()));
  } else {
    x.vextracti128(Xbyak::Xmm(wide.getIdx()), *held, 1);
    extend(Xbyak::Xmm(wide.getIdx()));
  }
  return wide;
}

Ymm Quarter::fresh() {
  const auto oldest = std::ranges::min_element(held_, {}, &Held::last_use);
  if (oldest->last_use == now_) throw Xbyak::Error(Xbyak::ERR_INTERNAL);
  const auto index = static_cast<int>(oldest - held_.begin());
  store(index);
  *oldest = {.last_use = now_};
  return Ymm(index);
}

void Quarter::make_exact(int index) {
  if (std::exchange(held_[index].nans, Nans::exact) == Nans::any) x.make_nans_canonical(Ymm(index));
}

void Quarter::store(int index) {
  if (!held_[index].unstored) return;
  make_exact(index);
  x.vmovups(*held_[index].unstored, Ymm(index));
  held_[index].unstored.reset();
}

Ymm Quarter::idle_lanes(Slot dest, unsigned half) {
  const bool is_wide = dest.lane_bytes == 8;
  const Key key = UINT64_MAX - (is_wide ? 1 + half : 0);
  if (const auto held = find(key)) return *held;
  const Ymm idle = fresh();
  const Xbyak::RegExp lanes = in_quarter(host::workspace + offsetof(Workspace, idle), 1);
  is_wide ? x.vpmovsxdq(idle, x.ptr[lanes + half * vector_bytes / 2])
          : x.vmovups(idle, x.ptr[lanes]);
  held_[idle.getIdx()].key = key;
  return idle;
}

void Quarter::define(Slot dest, unsigned half, const Ymm& result, Nans nans) {
  if (const auto old = find(key_of(dest, half), Nans::any))
    held_[old->getIdx()] = {.last_use = now_};
  const int index = result.getIdx();
  held_[index] = {key_of(dest, half), x.ptr[address(dest, half)], nans, now_};
  if (!code_.is_lasting(dest)) return;
  make_exact(index);
  if (is_masked_) x.vblendvps(result, result, x.ptr[address(dest, half)], idle_lanes(dest, half));
  store(index);
}

void Quarter::forget(Slot slot) {
  for (Held& held : held_) {
    if (held.key == key_of(slot, 0) || held.key == key_of(slot, 1)) held = {};
  }
}

void Quarter::end_op(const Op& op) {
  for (const Slot slot : op.all_slots()) {
    if (slot.is_last_use) forget(slot);
  }
  keep_only({});
}

void Quarter::keep_only(std::initializer_list<Ymm> results) {
  for (Held& held : held_) {
    if (!held.key) held = {};
  }
  ++now_;
  for (const Ymm& result : results) held_[result.getIdx()].last_use = now_;
}

void Quarter::end_run() {
  for (int index = 0; index < std::ssize(held_); ++index) store(index);
}

void Quarter::count_specials(const Ymm& floats, std::uint32_t counter, bool makes_canonical) {
  // Without its sign and with one added to its exponent, an inf, NaN, zero or subnormal is below
  // 0x02000000. The top bit makes the comparison an unsigned one.
  x.vpaddd(host::scratch, floats, floats);
  x.vpaddd(host::other_scratch, host::scratch, x.words(0x81000000));
  x.vpcmpgtd(host::other_scratch, host::other_scratch, x.words(0x81ffffff));
  x.vptest(host::other_scratch, host::scratch);
  Xbyak::Label& back = x.new_label();
  x.jnc(x.aside([&x = x, &back, floats, counter, makes_canonical, index = index_] {
    x.vpand(host::scratch, floats, x.words(0x7fffffff));
    x.mov(x.eax, counter);
    if (index) x.mov(host::quarter, *index * vector_bytes);
    x.call(x.workspace.count_specials);
    if (makes_canonical) x.make_nans_canonical(floats);
    x.jmp(back);
  }));
  x.L(back);
}

void Quarter::collect(Slot predicate, const Xbyak::Reg32& lanes) {
  const Ymm holds = in_register(predicate);
  if (index_ == 0) return x.vmovmskps(lanes, holds);
  x.vmovmskps(x.eax, holds);
  if (index_) x.shl(x.eax, static_cast<int>(8 * *index_));
  x.or_(lanes, x.eax);
  if (!index_) x.ror(lanes, 8);
}

}  // namespace wf::sim
