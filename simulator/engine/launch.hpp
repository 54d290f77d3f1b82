// What the callers of a `Machine` tell it, and learn of its kernels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/checks/touched.hpp"
#include "simulator/ptx/module.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf::sim {

class Module;
class Kernel;

struct KernelInfo {
  struct Parameter {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };

  std::string_view name;    ///< As in the PTX.
  std::string pretty_name;  ///< Demangled, without parameters.
  const Module* module = nullptr;
  const ptx::Function* function = nullptr;  ///< Has the launch bounds.
  unsigned ptx_target = 0;
  std::vector<Parameter> parameters;
  std::uint32_t parameter_bytes = 0;
  std::uint64_t static_shared_bytes = 0;  ///< Of the kernel and all that it may call.
  std::uint64_t local_bytes = 0;
  Place place;  ///< The kernel's first line.
};

struct Launch {
  Kernel* kernel = nullptr;
  ptx::Extents grid{1, 1, 1};  ///< The caller has checked this and `block` against the limits.
  ptx::Extents block{1, 1, 1};
  ptx::Extents cluster{1, 1, 1};  ///< It divides `grid`, and has at most 16 blocks.
  std::uint32_t dynamic_shared_bytes = 0;
  /// One pointer for each parameter, as cudaLaunchKernel takes them.
  const void* const* arguments = nullptr;
  /// Keeps every block alive and provides the workspace of a grid sync.
  bool cooperative = false;
  std::uint32_t sm_count = 1;
  /// The device's: 86 for compute capability 8.6. It decides how tensor cores round.
  unsigned capability = 80;
  /// How many blocks may be alive at once. One that waits for a later block hangs.
  std::uint32_t resident_blocks = 1024;
  /// Asks for `Machine::footprint`, at some cost.
  bool wants_footprint = false;
  /// %gridid. 0 gives it the launch's number in the case.
  std::uint64_t grid_id = 0;
  /// The linear indices of the only blocks to run, ascending. Empty for all.
  std::span<const std::uint64_t> sample;
  /// For a programmatic dependent launch: a copy of the footprint of the launch that it may
  /// overlap until it runs griddepcontrol.wait, and that one's name.
  std::span<const Touched> overlapped;
  std::string_view overlapped_kernel;
};

inline unsigned cluster_size(const Launch& launch) {
  return launch.cluster[0] * launch.cluster[1] * launch.cluster[2];
}

/// Replaces one instruction of one function, which is `ptx::Body::instructions[instruction]`.
struct Patch {
  const Module* module = nullptr;
  std::uint32_t function = 0;
  std::uint32_t instruction = 0;
  std::optional<ptx::Instruction> replacement;  ///< None drops it.
};

struct Tuning {
  /// Instructions that one warp may run before it counts as hung, besides an allowance for the
  /// memory that its launch touches. A loop that provably repeats is reported sooner.
  std::uint64_t step_budget = std::uint64_t{1} << 24;
  /// False runs the portable handlers, which give the same bits.
  bool vector_code = true;
  /// A launch that is likely to take fewer is not worth starting threads for.
  std::uint64_t least_threaded_steps = 100'000;
  /// How often vector code interprets a basic block before it is compiled. Compiling takes about as
  /// long as this saves.
  std::uint32_t compile_after = 200;
  /// Of each executor. Once they are full, the next launch starts afresh. At least
  /// `Pages::mapped_from`.
  std::size_t compiled_bytes = std::size_t{32} << 20;
};

}  // namespace wf::sim
