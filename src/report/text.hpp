#pragma once

// The report and the traces show the same workers, channels and lines. They take their names from
// here, so that the two agree.

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "compile/image.hpp"
#include "timing/timeline.hpp"

namespace ironsand::reporting {

using Json = nlohmann::json;

/// As JSON, whatever bytes its strings hold.
std::string text_of(const Json& json);
/// Empty if it is not known.
std::string line_of(Location where);

/// Workers with one name are numbered in the order of their declaration: "lane #0", "lane #1".
std::string worker_name(const ir::Design& design, int core);
/// "S2MM 0", "MM2S 1", "stream in".
std::string port_name(const ChannelImage& channel);
/// Distinct among the channels of a tile, and above 0. Inputs come first.
int port_order(const ChannelImage& channel);
/// "S2MM 0 · rows" for a channel, and the worker's name for a core.
std::string track_name(const Image& image, const timing::Track& track);
/// "kernel", "wait-data", ...
std::string_view activity_name(timing::Activity activity);

}  // namespace ironsand::reporting
