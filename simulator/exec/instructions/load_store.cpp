// ld, ldu, st, and the instructions that only advise caches.
#include <algorithm>

#include "simulator/exec/builder.hpp"
#include "simulator/exec/instructions/memory_modifiers.hpp"
#include "simulator/memory/whole_warp.hpp"

namespace wf::sim {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Type;
using std::uint32_t;
using std::uint64_t;

void emit_load(Decoder& d, const Access& access, Slot base, Slots dests) {
  const Handler handler = d.uses_vector_code() ? whole_warp_load(access) : load_each_lane;
  d.builder().push_own(Flow::plain, handler, dests, {base}, access);
}

void emit_store(Decoder& d, const Access& access, Slot base, Slots values) {
  std::vector<Slot> sources{base};
  sources.insert(sources.end(), values.begin(), values.end());
  const Handler handler = d.uses_vector_code() ? whole_warp_store(access) : store_each_lane;
  d.builder().push_own(Flow::plain, handler, {}, sources, access);
}

/// A `.param` variable that an operand names directly, and the offset in it.
struct NamedParameter {
  uint32_t variable = 0;
  uint64_t offset = 0;
};

std::optional<NamedParameter> named_parameter(const Decoder& d, std::size_t index, uint64_t bytes) {
  const ptx::Operand& address = d.operand(index);
  if (address.kind != Kind::address || address.elements[0].kind != Kind::body_variable) return {};
  const ptx::Operand& base = address.elements[0];
  const ptx::Variable& variable = d.builder().function().body.variables[base.index];
  const uint64_t offset = base.offset + address.offset;
  const bool is_inside = offset <= variable.size && bytes <= (variable.size + 3) / 4 * 4 - offset;
  if (variable.space != ptx::Space::param || !is_inside) return {};
  return NamedParameter{base.index, offset};
}

void read_words(Decoder& d, Slot dest, const std::vector<Slot>& words, uint64_t offset) {
  const unsigned bytes = ptx::size_of(dest.type);
  const Slot word = words[offset / 4];
  const unsigned above = 32 - 8 * (offset % 4 + bytes);
  const unsigned unused = 32 - 8 * bytes;
  if (bytes == 8) {
    d.map([](uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }, {dest},
          {word, words[offset / 4 + 1]}, {Spread::moves});
  } else if (bytes == 4) {
    d.copy(dest, word);
  } else if (ptx::is_signed(dest.type)) {
    d.map([=](uint32_t a) { return static_cast<std::int32_t>(a << above) >> unused; }, {dest},
          {word}, {Spread::moves});
  } else {
    d.map([=](uint32_t a) { return a << above >> unused; }, {dest}, {word}, {Spread::moves});
  }
}

void write_words(Decoder& d, const std::vector<Slot>& words, uint64_t offset, Slot value) {
  const unsigned bytes = ptx::size_of(value.type);
  const Slot word = words[offset / 4];
  if (bytes == 8) {
    d.map([](uint64_t a) { return std::pair<uint32_t, uint32_t>(a, a >> 32); },
          {word, words[offset / 4 + 1]}, {value}, {Spread::moves});
  } else if (bytes == 4) {
    d.copy(word, value);
  } else {
    const unsigned shift = 8 * (offset % 4);
    const uint32_t field = ((1U << (8 * bytes)) - 1) << shift;
    d.map([=](uint32_t old, uint32_t a) { return (old & ~field) | (a << shift & field); }, {word},
          {word, value}, {Spread::moves});
  }
}

/// Parameters that are named directly need no memory: a kernel's are constants of the launch, and
/// a call's are registers.
bool load_named_parameter(Decoder& d, Type type, const std::vector<Slot>& dests) {
  const unsigned size = ptx::size_of(type);
  const auto parameter = named_parameter(d, 1, size * dests.size());
  if (!parameter || parameter->offset % size != 0) return false;
  FunctionBuilder& builder = d.builder();
  const std::vector<Slot>* words = builder.parameter_words(parameter->variable);
  const std::vector<KernelInfo::Parameter>& layout = builder.kernel().info().parameters;
  const bool is_kernels =
      builder.function().syntax->is_kernel && parameter->variable < layout.size();
  if (words == nullptr && !is_kernels) return false;
  uint64_t offset = parameter->offset;
  for (const Slot dest : dests) {
    if (words != nullptr) {
      read_words(d, dest, *words, offset);
    } else {
      d.copy(dest, builder.launch_constant(LaunchConstant::Kind::parameter,
                                           layout[parameter->variable].offset + offset, type));
    }
    offset += size;
  }
  return true;
}

bool store_named_parameter(Decoder& d, Type type, const std::vector<Slot>& values) {
  const unsigned size = ptx::size_of(type);
  const auto parameter = named_parameter(d, 0, size * values.size());
  if (!parameter || parameter->offset % size != 0) return false;
  const std::vector<Slot>* words = d.builder().parameter_words(parameter->variable);
  if (words == nullptr) return false;
  for (std::size_t i = 0; i < values.size(); ++i) {
    write_words(d, *words, parameter->offset + i * size, values[i]);
  }
  return true;
}

bool is_same_address(const ptx::Operand& a, const ptx::Operand& b) {
  if (a.kind != Kind::address || b.kind != Kind::address) return false;
  const ptx::Operand& first = a.elements[0];
  const ptx::Operand& second = b.elements[0];
  return a.offset + first.offset == b.offset + second.offset && first.kind == second.kind &&
         first.index == second.index && first.bits == second.bits;
}

/// Whether the load only decides if an atomic is worth trying, as in `if (x > *p) atomicMax(p, x)`.
/// A stale value is harmless there.
bool is_guess_for_atomic(const Decoder& d) {
  constexpr std::size_t farthest = 32;
  const std::vector<ptx::Instruction>& instructions = d.builder().function().body.instructions;
  const std::size_t here = d.builder().instruction_index();
  for (std::size_t i = here + 1; i < std::min(instructions.size(), here + farthest); ++i) {
    const ptx::Instruction& later = instructions[i];
    if (later.opcode.starts_with("bar")) return false;
    const std::size_t address = later.opcode == "atom" ? 1 : 0;
    if ((later.opcode != "atom" && later.opcode != "red") || later.operands.size() <= address ||
        !is_same_address(later.operands[address], d.operand(1))) {
      continue;
    }
    return std::ranges::any_of(later.modifiers, [](std::string_view name) {
      return name == "min" || name == "max" || name == "or" || name == "and" || name == "cas" ||
             name == "exch";
    });
  }
  return false;
}

bool reads_any(const ptx::Instruction& instruction, const std::vector<uint32_t>& registers) {
  const auto is_one = [&](const ptx::Operand& operand) {
    return operand.kind == Kind::reg && std::ranges::count(registers, operand.index) != 0;
  };
  return instruction.operands.size() > 1 &&
         std::any_of(instruction.operands.begin() + 1, instruction.operands.end(), is_one);
}

/// Whether the loaded value soon decides a branch, in a loop. When in doubt, it does.
bool may_poll(const Decoder& d) {
  constexpr std::size_t farthest = 32;
  const std::vector<ptx::Instruction>& instructions = d.builder().function().body.instructions;
  const std::size_t here = d.builder().instruction_index();
  if (d.operand(0).kind != Kind::reg) return true;
  std::vector<uint32_t> derived{d.operand(0).index};
  bool decides = false;
  for (std::size_t i = here + 1; i < instructions.size(); ++i) {
    const ptx::Instruction& later = instructions[i];
    const bool is_near = i - here <= farthest;
    if (!is_near && !decides) return false;
    if (later.opcode == "bra" && !later.operands.empty()) {
      decides |= later.guard && std::ranges::count(derived, later.guard->reg) != 0;
      if (decides && later.operands[0].index <= here) return true;
    } else if (is_near && reads_any(later, derived)) {
      // A library's load function returns the value to a loop that is not in view.
      if (later.mnemonic.starts_with("st.param")) return true;
      if (later.operands[0].kind == Kind::reg) derived.push_back(later.operands[0].index);
    }
  }
  return false;
}

void decode_load(Decoder& d) {
  const bool is_volatile = d.take("volatile");
  const MemoryOrder order = take_memory_order(d);
  const bool skips_caches = d.take("cv");
  take_cache_hints(d);
  const ptx::Space space = d.take_space();
  const unsigned length = take_vector_length(d);
  const Type type = d.take_type();
  const std::vector<Slot> dests = d.dests(0, type);
  if (dests.size() != length || type == Type::pred) d.reject();
  if (space == ptx::Space::param && load_named_parameter(d, type, dests)) return;

  const Address address = d.address(1, space);
  const bool is_strong = is_volatile || order.is_strong || skips_caches || is_guess_for_atomic(d);
  Access access =
      make_access(d, address, is_strong ? AccessKind::strong_load : AccessKind::load, type, length);
  access.scope = order.scope;
  access.wants_data = is_volatile && !may_poll(d);
  emit_load(d, access, address.base, dests);
}

void decode_store(Decoder& d) {
  const MemoryOrder order = take_memory_order(d);
  take_cache_hints(d);
  const ptx::Space space = d.take_space();
  const unsigned length = take_vector_length(d);
  const Type type = d.take_type();
  const std::vector<Slot> values = d.sources(1, type);
  if (values.size() != length || type == Type::pred) d.reject();
  if (space == ptx::Space::param && store_named_parameter(d, type, values)) return;

  const Address address = d.address(0, space);
  Access access = make_access(
      d, address, order.is_strong ? AccessKind::strong_store : AccessKind::store, type, length);
  access.scope = order.scope;
  access.releases = order.releases;
  emit_store(d, access, address.base, values);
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
  emit_store(*this, access, address.base, values);
}

}  // namespace wf::sim
