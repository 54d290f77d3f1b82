// Faulty twins of embedding_bag's launchers. Each hands what it does not cover to the correct one.
#pragma once

#include "kernels/embedding_bag.hpp"

namespace wf::kernels::known_bugs {

decltype(embedding_bag_forward) bag_equal_offsets, bag_empty_mean, bag_bad_index_skipped;
decltype(embedding_bag_backward) bag_empty_max_backward, bag_no_indices_launch, bag_plain_scatter,
    bag_padding_unwritten;

}  // namespace wf::kernels::known_bugs
