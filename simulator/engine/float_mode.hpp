// Device arithmetic must not depend on how the program has set the host's.
#pragma once

namespace wf::sim {

class DefaultFloatMode {
 public:
  // Unlike fesetenv, this takes a few cycles.
  DefaultFloatMode() { __builtin_ia32_ldmxcsr(0x1f80); }
  ~DefaultFloatMode() { __builtin_ia32_ldmxcsr(saved_); }

 private:
  unsigned saved_ = __builtin_ia32_stmxcsr();
};

}  // namespace wf::sim
