#include "report/text.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace ironsand::reporting {

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string line_of(Location where) { return where.known() ? where.text() : ""; }

std::string worker_name(const ir::Design& design, int core) {
  const std::string& given = design.cores[core].name;
  std::string name = given.empty() ? "worker" : given;
  const auto count_until = [&](auto end) {
    return std::ranges::count(design.cores.begin(), end, given, &ir::Core::name);
  };
  if (count_until(design.cores.end()) == 1) return name;
  return fmt::format("{} #{}", name, count_until(design.cores.begin() + core));
}

std::string port_name(const ChannelImage& channel) {
  const bool sends = channel.channel.direction == Direction::send;
  if (channel.kind == PortKind::core) return sends ? "stream out" : "stream in";
  return fmt::format("{} {}", sends ? "MM2S" : "S2MM", channel.channel.index);
}

int port_order(const ChannelImage& channel) {
  constexpr int core_port = 9;
  return (channel.channel.direction == Direction::send ? 20 : 10) +
         (channel.kind == PortKind::core ? core_port : channel.channel.index);
}

std::string track_name(const Image& image, const timing::Track& track) {
  if (track.kind == timing::Track::Kind::sequence) return "sequence";
  if (track.kind == timing::Track::Kind::core) return worker_name(image.design, track.id);
  const ChannelImage& channel = image.channels[track.id];
  if (channel.end == ir::none) return port_name(channel);
  return fmt::format("{} · {}", port_name(channel), image.design.fifo_of(channel.end).name());
}

std::string_view activity_name(timing::Activity activity) {
  constexpr std::array<std::string_view, timing::activity_count> names = {
      "dispatch",  "issue",      "kernel",     "traced",    "transfer",
      "wait-data", "wait-space", "wait-other", "wait-other"};
  return names[static_cast<int>(activity)];
}

}  // namespace ironsand::reporting
