#pragma once

// A twin is a built-in kernel that upstream lacks, written again in `aie_api` in the folder twins.
// This header gives a bundle the source text with which a device builds one.

#include <string>
#include <string_view>
#include <vector>

#include "ironsand/design/kernel.hpp"

namespace ironsand::builtin {

bool has_twin(std::string_view symbol);

/// A source that defines `name` as the twin of `kernel`, for the sizes that it declares. It
/// includes from the folder "twins".
std::string twin_source(const Kernel& kernel, std::string_view name);

/// What such a source needs in that folder, as paths for `twin_text`.
std::vector<std::string> twin_headers(std::string_view source);
std::string_view twin_text(std::string_view header);

}  // namespace ironsand::builtin
