#include "kernels/stack.hpp"

#include "fuzz/targets/joined.hpp"
#include "kernels/cat.hpp"
#include "kernels/known_bugs/stack/bugs.hpp"
#include "warpfuzz/operators.hpp"
#include "warpfuzz/target.hpp"

namespace {

namespace kernels = wf::kernels;

wf::Case generate(wf::Draw& draw) {
  draw.within(wf::everything());
  return wf::generators::stack(draw);
}

using wf::join_forward;
constexpr wf::Launch backward = wf::join_backward<kernels::stack_backward>;

WARPFUZZ_TARGET(stack, generate, wf::reference::stack, join_forward<kernels::stack_forward>,
                backward);

WARPFUZZ_VARIANT(stack, stack_default_stream, join_forward<kernels::stack_default_stream>, backward)
    .expects(wf::Kind::stream);

}  // namespace
