// ld, ldu, st, and the instructions that only advise caches.
#include <vector>

#include "simulator/engine/whole_warp.hpp"
#include "simulator/instructions/bulk_copy.hpp"
#include "simulator/instructions/butterfly.hpp"
#include "simulator/instructions/cluster.hpp"
#include "simulator/instructions/decode/builder.hpp"
#include "simulator/instructions/load_purpose.hpp"
#include "simulator/instructions/memory_modifiers.hpp"
#include "simulator/instructions/parameters.hpp"

namespace wf::sim {
namespace {

using ptx::Type;

void emit_load(Decoder& d, const Access& access, Slot base, Slots dests) {
  emit_async_check(d, access, base);
  const Handler handler = d.uses_vector_code() ? whole_warp_load(access) : load_each_lane;
  d.builder().push_own(Flow::plain, handler, dests, {base}, access).site.traits.primitive = {
      Primitive::access};
}

/// `value` is the operand that is stored, if there is just one.
void emit_store(Decoder& d, Access access, const Address& address, Slots values,
                const ptx::Operand* value = nullptr) {
  // Elsewhere the stores of twins earn a note, for which the race check has to see each lane.
  access.may_have_twins = address.space == ptx::Space::shared && !is_strong(access.kind) &&
                          is_triton(d.builder().place());
  std::optional<bool>& is_among_butterflies = d.builder().has_butterfly();
  if (!is_among_butterflies) is_among_butterflies = has_butterfly(d.builder().function().body);
  // Triton gives lanes one shared address only if they hold copies of one element.
  if (access.may_have_twins && *is_among_butterflies) {
    access.butterfly = warp_size - 1;
  } else if (value != nullptr && *is_among_butterflies) {
    access.butterfly =
        butterfly_of(d.builder().function().body, d.builder().instruction_index(), *value);
  }
  const Slot base = address.base;
  emit_async_check(d, access, base);
  std::vector<Slot> sources{base};
  sources.insert(sources.end(), values.begin(), values.end());
  const Handler handler = d.uses_vector_code() ? whole_warp_store(access) : store_each_lane;
  d.builder().push_own(Flow::plain, handler, {}, sources, access).site.traits.primitive = {
      Primitive::access};
}

void decode_load(Decoder& d) {
  const bool is_volatile = d.take("volatile");
  const MemoryOrder order = take_memory_order(d);
  const bool skips_caches = d.take("cv");
  const bool is_non_coherent = d.take("nc");
  const bool skips_l1 = d.take("cg");
  take_cache_hints(d);
  const ptx::Space space = d.take_space();
  const auto [type, length] = take_elements_moved(d);
  const std::vector<Slot> dests = d.dests(0, type);
  if (dests.size() != length || type == Type::pred) d.reject();
  if (space == ptx::Space::param && load_named_parameter(d, type, dests)) return;

  const Address address = d.address(1, space);
  const bool is_guess = is_guess_for_atomic(d);
  const bool is_strong = is_volatile || order.is_strong || skips_caches || is_guess;
  Access access =
      make_access(d, address, is_strong ? AccessKind::strong_load : AccessKind::load, type, length);
  access.scope = order.scope;
  access.acquires = order.acquires;
  access.is_guess = is_guess;
  access.is_non_coherent = is_non_coherent && !is_guess;
  access.skips_l1 = skips_l1;
  access.wants_data = is_volatile && !may_poll(d);
  emit_load(d, access, address.base, dests);
}

void decode_store(Decoder& d) {
  if (d.take("async")) return decode_async_store(d);
  if (d.take("bulk")) return decode_bulk_store(d);
  const MemoryOrder order = take_memory_order(d);
  take_cache_hints(d);
  const ptx::Space space = d.take_space();
  const auto [type, length] = take_elements_moved(d);
  const std::vector<Slot> values = d.sources(1, type);
  if (values.size() != length || type == Type::pred) d.reject();
  if (space == ptx::Space::param && store_named_parameter(d, type, values)) return;

  const Address address = d.address(0, space);
  Access access = make_access(
      d, address, order.is_strong ? AccessKind::strong_store : AccessKind::store, type, length);
  access.scope = order.scope;
  access.releases = order.releases;
  emit_store(d, access, address, values, &d.operand(1));
}

/// A prefetch of a bad address does nothing on a GPU either.
void decode_advice(Decoder& d) {
  while (d.take_prefixed("")) {
  }
}

void decode_create_policy(Decoder& d) {
  decode_advice(d);
  d.copy(d.dest(0, Type::b64), d.constant(0, Type::b64));
}

const Family loads{{"ld", "ldu"}, decode_load};
const Family stores{"st", decode_store};
const Family advice{{"prefetch", "prefetchu", "applypriority", "discard", "pmevent"},
                    decode_advice};
const Family create_policy{"createpolicy", decode_create_policy};

}  // namespace

void Decoder::load(const Address& address, Type type, Slots dests, LaneMask only) {
  Access access = make_access(*this, address, AccessKind::load, type, dests.size());
  access.only = only;
  emit_load(*this, access, address.base, dests);
}

void Decoder::store(const Address& address, Type type, Slots values, LaneMask only) {
  Access access = make_access(*this, address, AccessKind::store, type, values.size());
  access.only = only;
  emit_store(*this, access, address, values);
}

}  // namespace wf::sim
