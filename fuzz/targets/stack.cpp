#include "kernels/stack.hpp"

#include "fuzz/targets/joined.hpp"
#include "kernels/cat.hpp"
#include "kernels/known_bugs/stack/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

constexpr Launch backward = join_backward<kernels::stack_backward>;

}  // namespace

WARPFUZZ_TARGET(stack, anything<generators::stack>, reference::stack,
                join_forward<kernels::stack_forward>, backward);

WARPFUZZ_VARIANT(stack, stack_default_stream, join_forward<bugs::stack_default_stream>, backward)
    .expects(Kind::stream);

}  // namespace wf
