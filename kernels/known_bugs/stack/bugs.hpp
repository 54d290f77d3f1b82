// A faulty twin of stack's launcher.
#pragma once

#include "kernels/stack.hpp"

namespace wf::kernels::known_bugs {

decltype(stack_forward) stack_default_stream;

}  // namespace wf::kernels::known_bugs
