// Faulty twins of varlen_attention's launchers. Each hands what it does not cover to the correct
// one.
#pragma once

#include "kernels/varlen_attention.hpp"

namespace wf::kernels::known_bugs {

decltype(varlen_attention_forward) attention_no_keys_divide;
decltype(varlen_attention_backward) attention_no_queries_exit;

}  // namespace wf::kernels::known_bugs
