#include "kernels/cat.hpp"

#include "fuzz/targets/joined.hpp"
#include "kernels/known_bugs/cat/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

constexpr Launch backward = join_backward<kernels::cat_backward>;

}  // namespace

WARPFUZZ_TARGET(cat, anything<generators::cat>, reference::cat, join_forward<kernels::cat_forward>,
                backward);

WARPFUZZ_VARIANT(cat, cat_half_missing, join_forward<bugs::cat_half_missing>, backward)
    .expects(Kind::wrong_status);
WARPFUZZ_VARIANT(cat, cat_inf_sign, join_forward<bugs::cat_inf_sign>, backward)
    .expects(Kind::output_mismatch);

}  // namespace wf
