#include "kernels/cat.hpp"

#include "fuzz/targets/joined.hpp"
#include "kernels/known_bugs/cat/bugs.hpp"
#include "warpfuzz/operators.hpp"
#include "warpfuzz/target.hpp"

namespace {

namespace kernels = wf::kernels;

wf::Case generate(wf::Draw& draw) {
  draw.within(wf::everything());
  return wf::generators::cat(draw);
}

using wf::join_forward;
constexpr wf::Launch backward = wf::join_backward<kernels::cat_backward>;

WARPFUZZ_TARGET(cat, generate, wf::reference::cat, join_forward<kernels::cat_forward>, backward);

using enum wf::Kind;
WARPFUZZ_VARIANT(cat, cat_half_missing, join_forward<kernels::cat_half_missing>, backward)
    .expects(wrong_status);
WARPFUZZ_VARIANT(cat, cat_inf_sign, join_forward<kernels::cat_inf_sign>, backward)
    .expects(output_mismatch);

}  // namespace
