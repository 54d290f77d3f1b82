// The layout of the device's 64-bit addresses.
//
// Every allocation and array sits in the middle of a range of its own, so an address that strays
// still says which one it came from. Host-visible memory keeps its host address. Global, constant,
// parameter and local addresses are generic as they are; only shared ones have a second, 32-bit
// form.
#pragma once

#include <cstdint>

namespace wf::sim::addresses {

enum class Window : std::uint8_t { host, device, shared, local, function };

constexpr unsigned window_shift = 60;
constexpr Window window_of(std::uint64_t address) { return Window(address >> window_shift); }
constexpr std::uint64_t base_of(Window window) {
  return static_cast<std::uint64_t>(window) << window_shift;
}

// An allocation has a terabyte.
constexpr unsigned device_shift = 40;
constexpr std::uint64_t device_slots = std::uint64_t{1} << (window_shift - device_shift);
constexpr std::uint64_t largest_allocation = std::uint64_t{1} << (device_shift - 2);
constexpr std::uint64_t device(std::uint64_t slot) {
  return base_of(Window::device) + (slot << device_shift) +
         (std::uint64_t{1} << (device_shift - 1));
}
/// At least `device_slots` for an address in another window.
constexpr std::uint64_t device_slot(std::uint64_t address) {
  return (address - base_of(Window::device)) >> device_shift;
}

// A shared array has 4 MB. The first range is left empty, for null.
constexpr unsigned shared_shift = 22;
constexpr std::uint32_t shared_arrays = (1U << (32 - shared_shift)) - 1;
constexpr std::uint32_t shared(std::uint32_t array) {
  return ((array + 1) << shared_shift) + (1U << (shared_shift - 1));
}
constexpr std::uint64_t generic_of_shared(std::uint32_t address) {
  return base_of(Window::shared) + address;
}
/// At least `shared_arrays` for a generic address that is near none.
constexpr std::uint64_t shared_array(std::uint64_t generic) {
  return ((generic - base_of(Window::shared)) >> shared_shift) - 1;
}

// A local array has 4 GB, and is named by its call's depth and its index in the function.
constexpr unsigned deepest_call = 1U << 12;
constexpr std::uint64_t local(std::uint64_t depth, std::uint64_t array) {
  return base_of(Window::local) + (depth << 48) + (array << 32) + (std::uint64_t{1} << 31);
}
constexpr unsigned local_depth(std::uint64_t address) { return (address >> 48) % deepest_call; }
constexpr unsigned local_array(std::uint64_t address) { return (address >> 32) & 0xffff; }

constexpr std::uint64_t function(std::uint64_t module, std::uint64_t index) {
  return base_of(Window::function) + (module << 36) + (index << 4);
}
constexpr std::uint32_t function_module(std::uint64_t address) {
  return (address >> 36) & 0xffffff;
}
constexpr std::uint32_t function_index(std::uint64_t address) {
  return static_cast<std::uint32_t>(address >> 4);
}

}  // namespace wf::sim::addresses
