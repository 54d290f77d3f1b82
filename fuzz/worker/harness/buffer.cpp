#include "fuzz/worker/harness/buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/elements.hpp"
#include "core/names.hpp"
#include "fuzz/cases/case/layout.hpp"
#include "fuzz/cases/draw/discarded.hpp"

namespace wf {
namespace {

/// Elements copied on either side of each element of a sparse tensor.
constexpr std::int64_t margin = 64;

/// As many poisoned elements as fill a word.
std::uint64_t poison_word(DType dtype, Poison poison) {
  if (poison == Poison::second) return 0x4b4b4b4b4b4b4b4b;
  if (!is_floating(dtype)) return 0xa5a5a5a5a5a5a5a5;
  if (size_of(dtype) == 1) return ~std::uint64_t{0};
  return dtype == float64   ? 0x7ffda5a5a5a5a5a5
         : dtype == float32 ? 0x7ffda5a57ffda5a5
                            : 0x7ffd7ffd7ffd7ffd;
}

/// memcpy of one element, without a call that AddressSanitizer would intercept.
void copy_element(void* to, const void* from, std::size_t width) {
  switch (width) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    default: std::memcpy(to, from, 8);
  }
}

}  // namespace

Buffer::Buffer(DeviceMemory& memory, std::string name, DType dtype, const Shape& shape,
               const Layout& layout, Poison poison, bool is_giant)
    : memory_(memory),
      checker_(memory.checker()),
      count_(element_count(shape)),
      width_(size_of(dtype)),
      packed_(is_packed(dtype)),
      is_giant_(is_giant),
      red_zone_(is_giant ? 0 : memory.red_zone() / width_) {
  if ((packed_ || is_giant) && (!is_contiguous(shape, layout) || layout.offset != 0)) {
    throw BadCase(fmt::format("{} is {}, so it can have no strides or offset", name,
                              is_giant ? "a giant" : name_of(dtype)));
  }
  // A launcher's own tensors may be larger than any that the stretch was planned by.
  if (is_giant && count_ > max_span) throw Discarded(name + " has more than 2^34 elements");
  const std::int64_t span = packed_ ? (count_ + 1) / 2 : span_of(shape, layout);
  view_.name = std::move(name);
  view_.dtype = dtype;
  view_.shape = shape;
  view_.strides = strides_of(shape, layout);
  if (count_ == 0) return;

  allocated_ = span + 2 * red_zone_;
  base_ = memory.allocate(allocated_ * width_, view_.name, is_giant);
  view_.pointer = base_ + (red_zone_ + layout.offset) * width_;
  if (is_giant) return;
  lay_out(layout, span);

  const std::size_t bytes = (windows_.back().first_slot + windows_.back().count) * width_;
  const std::span words = memory.scratch<std::uint64_t>((bytes + 7) / 8);
  std::ranges::fill(words, poison_word(dtype, poison));
  before_ = std::as_writable_bytes(words).first(bytes);
  after_ = memory.scratch<std::byte>(bytes);
  if (checker_ != nullptr) states_ = memory.scratch<sim::ByteState>(bytes);
}

void Buffer::lay_out(const Layout& layout, std::int64_t span) {
  const bool dense = span <= 4 * count_ + 16 * margin;
  if (dense) windows_.push_back({0, allocated_, 0});
  if (dense && is_contiguous(view_.shape, layout)) {
    first_slot_ = red_zone_ + layout.offset;
    return;
  }
  slots_ = places_of(view_.shape, {layout.strides, red_zone_ + layout.offset});
  if (dense) return;

  std::vector<std::int64_t> sorted = slots_;
  std::ranges::sort(sorted);
  for (const std::int64_t place : sorted) {
    const std::int64_t start = std::max<std::int64_t>(place - margin, 0);
    if (windows_.empty()) windows_.push_back({start, 0, 0});
    const Window last = windows_.back();
    if (start > last.start + last.count)
      windows_.push_back({start, 0, last.first_slot + last.count});
    windows_.back().count = std::min(place + margin, allocated_) - windows_.back().start;
  }
  for (std::int64_t& slot : slots_) {
    const Window& window = *--std::ranges::upper_bound(windows_, slot, {}, &Window::start);
    slot += window.first_slot - window.start;
  }
}

std::int64_t Buffer::place_of(std::int64_t slot) const {
  const Window& window = *--std::ranges::upper_bound(windows_, slot, {}, &Window::first_slot);
  return window.start + slot - window.first_slot;
}

const void* Buffer::address_of(std::int64_t element) const {
  return base_ + place_of(slot(element)) * width_;
}

std::uint64_t Buffer::bits_at(std::span<const std::byte> host_copy, std::int64_t slot) const {
  std::uint64_t bits = 0;
  copy_element(&bits, &host_copy[slot * width_], width_);
  return bits;
}

void Buffer::set(const Tensor& values) {
  if (is_giant_) {
    std::vector period(values.bytes().begin(), values.bytes().end());
    for (std::int64_t i = 0; packed_ && i < std::ssize(period); ++i) {
      period[i] = static_cast<std::byte>(values.bits(2 * i) | values.bits(2 * i + 1) << 4);
    }
    return memory_.repeat(base_, allocated_ * width_, period);
  }
  if (packed_) {
    for (std::int64_t i = 0; i < count_; i += 2) {
      const std::uint64_t high = i + 1 < count_ ? values.bits(i + 1) : 0;
      before_[slot(i)] = static_cast<std::byte>(values.bits(i) | high << 4);
    }
    return;
  }
  if (slots_.empty()) std::ranges::copy(values.bytes(), before_.begin() + first_slot_ * width_);
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    copy_element(&before_[slots_[i] * width_], &values.bytes()[i * width_], width_);
  }
}

Tensor Buffer::downloaded() const {
  Tensor values(view_.dtype, view_.shape);
  if (packed_) {
    for (std::int64_t i = 0; i < count_; ++i)
      values.set_bits(i, bits_at(after_, slot(i)) >> i % 2 * 4);
  } else if (slots_.empty()) {
    std::copy_n(after_.begin() + first_slot_ * width_, count_ * width_, values.bytes().begin());
  }
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    copy_element(&values.bytes()[i * width_], &after_[slots_[i] * width_], width_);
  }
  return values;
}

void Buffer::note_agreement() {
  if (checker_ != nullptr && base_ != nullptr) agreed_at_ = checker_->stored_bytes(base_);
}

void Buffer::upload() {
  for (const Window& window : windows_) {
    memory_.write(base_ + window.start * width_,
                  {&before_[window.first_slot * width_], window.count * width_});
  }
  note_agreement();
}

void Buffer::upload_again(cudaStream_t stream) {
  for (const Window& window : windows_) {
    cudaMemcpyAsync(base_ + window.start * width_, &before_[window.first_slot * width_],
                    window.count * width_, cudaMemcpyHostToDevice, stream);
  }
  note_agreement();
}

void Buffer::forget() const {
  if (checker_ == nullptr) return;
  memory_.settle();
  for (const Window& window : windows_) {
    checker_->forget(base_ + window.start * width_, window.count * width_);
  }
}

void Buffer::download(cudaStream_t stream, bool writable) {
  untouched_ = base_ == nullptr || is_giant_ ||
               (!writable && checker_ != nullptr && checker_->stored_bytes(base_) == agreed_at_);
  if (untouched_) return;
  all_defined_ = true;
  for (const Window& window : windows_) {
    const std::byte* device = base_ + window.start * width_;
    const std::size_t at = window.first_slot * width_;
    const std::size_t bytes = window.count * width_;
    memory_.read({&after_[at], bytes}, device, stream);
    if (checker_ != nullptr) all_defined_ &= checker_->byte_states(device, {&states_[at], bytes});
  }
}

void Buffer::accept() {
  if (untouched_) return;
  std::ranges::copy(after_, before_.begin());
  note_agreement();
}

bool Buffer::only_elements_changed() const {
  if (slots_.empty() && first_slot_ == 0) return true;
  const std::span allowed = memory_.scratch<std::byte>(before_.size());
  std::ranges::copy(before_, allowed.begin());
  for (std::int64_t i = 0; i < count_; ++i) {
    copy_element(&allowed[slot(i) * width_], &after_[slot(i) * width_], width_);
  }
  return std::memcmp(allowed.data(), after_.data(), allowed.size()) == 0;
}

std::optional<Finding> Buffer::stray_change(bool writable) const {
  if (untouched_) return std::nullopt;
  if (writable ? only_elements_changed()
               : std::memcmp(before_.data(), after_.data(), before_.size()) == 0) {
    return std::nullopt;
  }

  const std::int64_t slots = std::ssize(before_) / width_;
  std::vector<std::int64_t> element_at(slots, -1);
  for (std::int64_t i = count_; i-- > 0;) element_at[slot(i)] = i;
  for (std::int64_t at = 0; at < slots; ++at) {
    if (writable && element_at[at] >= 0) continue;
    if (bits_at(before_, at) == bits_at(after_, at)) continue;

    Finding finding{.kind = Kind::input_modified, .tensor = view_.name};
    // Of two packed elements, the second is shown only if the first is as it was.
    const bool second = packed_ && ((bits_at(before_, at) ^ bits_at(after_, at)) & 15) == 0;
    const auto value_in = [&](std::span<const std::byte> host_copy) {
      return to_double(view_.dtype,
                       bits_at(host_copy, at) >> (second ? 4 : 0) & elements::mask(view_.dtype));
    };
    const double now = value_in(after_);
    const std::int64_t place = place_of(at);
    const std::int64_t from_first = place - place_of(slot(0));
    if (element_at[at] >= 0) {
      const std::int64_t element = std::min(element_at[at] + int{second}, count_ - 1);
      const double was = value_in(before_);
      finding.message = fmt::format("{} was changed from {:g} to {:g}",
                                    element_name(view_.name, view_.shape, element), was, now);
      finding.differences = {{element, now, was}};
      finding.shape = view_.shape;
    } else if (place < red_zone_ || place >= allocated_ - red_zone_) {
      finding.kind = Kind::out_of_bounds;
      finding.message = fmt::format("{:g} was stored outside {}, at element offset {}", now,
                                    view_.name, from_first);
    } else {
      finding.message = fmt::format("{:g} was stored in the padding of {}, at element offset {}",
                                    now, view_.name, from_first);
    }
    return finding;
  }
  return std::nullopt;
}

std::vector<std::int64_t> Buffer::elements_with(sim::ByteState state) const {
  std::vector<std::int64_t> elements;
  for (std::int64_t i = 0; i < count_ && !all_defined_; ++i) {
    if (std::ranges::count(states_of(i), state) != 0) elements.push_back(i);
  }
  return elements;
}

std::vector<std::int64_t> Buffer::unwritten() const {
  if (checker_ != nullptr) return elements_with(sim::ByteState::unwritten);
  std::vector<std::int64_t> elements;
  for (std::int64_t i = 0; i < count_ && !is_giant_; ++i) {
    if (bits_at(before_, slot(i)) == bits_at(after_, slot(i))) elements.push_back(i);
  }
  return elements;
}

std::vector<std::int64_t> Buffer::undefined() const {
  return elements_with(sim::ByteState::undefined);
}

const void* Buffer::undefined_byte(std::int64_t element) const {
  const auto states = states_of(element);
  return static_cast<const std::byte*>(address_of(element)) +
         (std::ranges::find(states, sim::ByteState::undefined) - states.begin());
}

}  // namespace wf
