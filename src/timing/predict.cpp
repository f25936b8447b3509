#include "timing/predict.hpp"

#include <algorithm>

namespace ironsand {
namespace {

struct ChipRates {
  double dispatch_nanoseconds;
  double stream_bytes_per_nanosecond;
  double ddr_bytes_per_nanosecond;
};

// From public measurements; docs/compatibility.md names them.
constexpr ChipRates npu1_rates = {135e3, 5.3, 30};
constexpr ChipRates npu2_rates = {160e3, 12.7, 50};

}  // namespace

double predict_nanoseconds(const Image& image, const CallRecord& record) {
  const ChipRates& rates =
      image.design.device.architecture() == Architecture::aie2 ? npu1_rates : npu2_rates;
  double busiest_stream = 0;
  double ddr = 0;
  for (std::size_t id = 0; id < image.channels.size(); ++id) {
    const auto bytes = static_cast<double>(record.channel_bytes[id]);
    busiest_stream = std::max(busiest_stream, bytes);
    if (image.design.tiles[image.channels[id].channel.tile].kind == TileKind::shim) ddr += bytes;
  }
  return rates.dispatch_nanoseconds + std::max(busiest_stream / rates.stream_bytes_per_nanosecond,
                                               ddr / rates.ddr_bytes_per_nanosecond);
}

}  // namespace ironsand
