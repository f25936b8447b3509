#pragma once

// This folder has the kernels of the built-in operators, beside their twins for the device. Each
// function here adds the records of one file, and the list below is what the registry is built
// from.

#include "kernels/registry.hpp"

namespace ironsand::builtin {

void add_arithmetic_kernels(Registry& registry);
void add_table_activation_kernels(Registry& registry);
void add_rearranging_kernels(Registry& registry);
void add_product_kernels(Registry& registry);
void add_projection_kernels(Registry& registry);
void add_q4_kernels(Registry& registry);
void add_recurrence_kernels(Registry& registry);
void add_reduction_kernels(Registry& registry);
void add_row_kernels(Registry& registry);
void add_softmax_kernels(Registry& registry);
void add_float_softmax_kernels(Registry& registry);
void add_greatest_logit_kernels(Registry& registry);

inline constexpr Family operator_families[] = {
    add_arithmetic_kernels, add_table_activation_kernels, add_rearranging_kernels,
    add_product_kernels,    add_projection_kernels,       add_q4_kernels,
    add_recurrence_kernels, add_reduction_kernels,        add_row_kernels,
    add_softmax_kernels,    add_float_softmax_kernels,    add_greatest_logit_kernels,
};

}  // namespace ironsand::builtin
