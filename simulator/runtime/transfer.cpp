#include "simulator/runtime/transfer.hpp"

#include <fmt/core.h>

#include <cstring>
#include <vector>

#include "simulator/runtime/host_place.hpp"

namespace wf::sim {
namespace {

using Use = StreamOrder::Use;

/// One end of a transfer, checked against its allocation.
class End {
 public:
  End(Runtime& runtime, Rows rows, cudaExtent size, Use use) : rows_(rows), size_(size), use_(use) {
    require(rows.first != nullptr);
    require(size.height * size.depth == 1 || rows.pitch >= size.width, cudaErrorInvalidPitchValue);
    require(size.depth == 1 || rows.rows_per_slice >= size.height);
    const std::uint64_t first = row(0);
    allocation_ = runtime.machine.memory().find(first);
    const bool is_inside = allocation_ && !allocation_->is_freed;
    // Beside registered memory, and in its place once it is unregistered, lies ordinary memory.
    if (allocation_ && allocation_->kind == MemoryKind::registered &&
        !(is_inside && allocation_->contains(first, span()))) {
      allocation_ = nullptr;
    }
    if (allocation_ ? !is_inside || !allocation_->contains(first, span())
                    : Memory::is_device_address(first)) {
      runtime.report({FaultKind::out_of_bounds, describe_overrun(runtime.call.name)});
      throw ApiError{cudaErrorInvalidValue};
    }
  }

  [[nodiscard]] bool is_pageable() const { return allocation_ == nullptr; }
  [[nodiscard]] bool is_on_device() const { return allocation_ && !allocation_->is_host_visible(); }
  [[nodiscard]] bool is_pinned() const {
    return allocation_ && allocation_->kind >= MemoryKind::pinned;
  }
  [[nodiscard]] std::size_t row_count() const { return size_.height * size_.depth; }

  [[nodiscard]] std::uint64_t row(std::size_t index) const {
    if (index == 0) return address_of(rows_.first);
    const std::size_t rows = index / size_.height * rows_.rows_per_slice + index % size_.height;
    return address_of(rows_.first) + rows * rows_.pitch;
  }

  /// Pageable memory is left out: the call is done with it when it returns.
  void add_ranges(std::vector<StreamOrder::Range>& ranges) const {
    if (is_pageable()) return;
    for (std::size_t i = 0; i < row_count(); ++i) {
      ranges.push_back({row(i), row(i) + size_.width, use_});
    }
  }

 private:
  /// From the first byte to just past the last, saturated.
  [[nodiscard]] std::uint64_t span() const {
    if (size_.height == 1 && size_.depth == 1) return size_.width;
    const long double rows = (size_.depth - 1.0L) * rows_.rows_per_slice + (size_.height - 1);
    const long double bytes = rows * rows_.pitch + size_.width;
    return bytes < UINT64_MAX ? static_cast<std::uint64_t>(bytes) : UINT64_MAX;
  }

  [[nodiscard]] std::string describe_overrun(std::string_view call) const {
    const std::string access =
        fmt::format("{} {} {} bytes", call, use_ == Use::read ? "reads" : "writes", span());
    if (!allocation_) return fmt::format("{} at {:#x}, which is in no allocation", access, row(0));
    return fmt::format(
        "{} at offset {} of {}{}", access, static_cast<std::int64_t>(row(0) - allocation_->address),
        allocation_->describe(), allocation_->is_freed ? ", after it was freed" : "");
  }

  Rows rows_;
  cudaExtent size_;
  Use use_;
  const Allocation* allocation_ = nullptr;
};

bool is_empty(cudaExtent size) { return size.width == 0 || size.height == 0 || size.depth == 0; }

void submit(Runtime& runtime, const Stream& stream, std::initializer_list<const End*> ends) {
  if (!runtime.checks_streams()) return;
  runtime.ranges.clear();
  for (const End* end : ends) end->add_ranges(runtime.ranges);
  runtime.submit(stream, runtime.call.name, runtime.ranges);
}

/// Even a synchronous call does not wait for a copy within the device. Even an asynchronous one
/// waits for a copy into pageable memory, or within the host.
bool host_waits(const End& target, const End& source, Queue queue) {
  if (queue.synchronous) return !target.is_on_device() || !source.is_on_device();
  return target.is_pageable() ||
         (target.is_pinned() && (source.is_pinned() || source.is_pageable()));
}

/// A harness judges undefined results itself, as it knows which bytes are outputs.
void check_result(Runtime& runtime, std::uint64_t address, std::size_t bytes) {
  if (!runtime.is_standalone()) return;
  const Memory& memory = runtime.machine.memory();
  const std::optional<std::uint64_t> undefined = memory.find_undefined_result(address, bytes);
  if (!undefined) return;
  Fault fault = memory.explain_undefined(*undefined);
  fault.message += fmt::format("\n{}{} copies it to the host", runtime.call.name,
                               at(calling_place(runtime.call.return_address)));
  runtime.report(std::move(fault));
}

void copy_row(Runtime& runtime, const End& to, const End& from, std::size_t row,
              std::size_t bytes) {
  Memory& memory = runtime.machine.memory();
  void* const target = pointer_to(to.row(row));
  const void* const source = pointer_to(from.row(row));
  if (to.is_on_device() && from.is_on_device()) {
    memory.copy(to.row(row), from.row(row), bytes);
  } else if (to.is_on_device()) {
    memory.write(to.row(row), source, bytes);
  } else if (from.is_on_device()) {
    check_result(runtime, from.row(row), bytes);
    memory.read(from.row(row), target, bytes);
  } else {
    std::memmove(target, source, bytes);
  }
}

}  // namespace

void copy(Runtime& runtime, Rows to, Rows from, cudaExtent size, cudaMemcpyKind kind, Queue queue) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  const Stream& stream = runtime.streams.stream(queue.stream);
  if (is_empty(size)) return;
  const End target(runtime, to, size, Use::write);
  const End source(runtime, from, size, Use::read);
  // The addresses decide the direction, but pageable memory cannot be the device's end.
  const bool both = kind == cudaMemcpyDeviceToDevice;
  require(!(target.is_pageable() && (both || kind == cudaMemcpyHostToDevice)));
  require(!(source.is_pageable() && (both || kind == cudaMemcpyDeviceToHost)));

  // Unordered work comes first: it is the cause of whatever is undefined in the source.
  submit(runtime, stream, {&target, &source});
  for (std::size_t row = 0; row < target.row_count(); ++row) {
    copy_row(runtime, target, source, row, size.width);
  }
  if (host_waits(target, source, queue)) runtime.wait_for(stream);
}

void fill(Runtime& runtime, Rows to, int value, cudaExtent size, Queue queue) {
  const Stream& stream = runtime.streams.stream(queue.stream);
  if (is_empty(size)) return;
  const End target(runtime, to, size, Use::write);
  require(!target.is_pageable());
  submit(runtime, stream, {&target});
  for (std::size_t row = 0; row < target.row_count(); ++row) {
    runtime.machine.memory().fill(target.row(row), value, size.width);
  }
  // cudaMemset returns before its work is done, unless that is in pinned memory.
  if (queue.synchronous && target.is_pinned()) runtime.wait_for(stream);
}

}  // namespace wf::sim
