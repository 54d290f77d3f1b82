// Any text is either refused with a ParseError, or parsed and decoded without a crash.
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "simulator/exec/machine.hpp"
#include "simulator/exec/mutations.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  wf::sim::Machine machine;
  try {
    const wf::sim::Module& module = machine.load(text);
    machine.unsupported();
    mutations_of(module);
  } catch (const wf::sim::ptx::ParseError&) {
    return 0;
  }
  return 0;
}
