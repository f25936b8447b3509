#pragma once

// This folder has the host's forms of the kernels in upstream's library. Each function here adds
// the records of one file, and the list below is what the registry is built from.

#include "kernels/registry.hpp"

namespace ironsand::builtin {

void add_elementwise_kernels(Registry& registry);
void add_activation_kernels(Registry& registry);
void add_matmul_kernels(Registry& registry);
void add_vision_kernels(Registry& registry);
void add_convolution_kernels(Registry& registry);
void add_mobilenet_kernels(Registry& registry);
void add_transformer_kernels(Registry& registry);
void add_data_movement_kernels(Registry& registry);
void add_sampling_kernels(Registry& registry);

inline constexpr Family library_families[] = {
    add_elementwise_kernels, add_activation_kernels,    add_matmul_kernels,
    add_vision_kernels,      add_convolution_kernels,   add_mobilenet_kernels,
    add_transformer_kernels, add_data_movement_kernels, add_sampling_kernels,
};

}  // namespace ironsand::builtin
