#include "timing/simulation.hpp"

#include <set>

#include "timing/timed_core.hpp"
#include "timing/timed_sequence.hpp"

namespace ironsand::timing {
namespace {

void connect_ports(const Image& image, std::deque<TimedCore>& cores,
                   std::deque<TimedChannel>& channels) {
  const ir::Design& design = image.design;
  const auto core_on = [&](ir::TileId tile) {
    const ir::Core* worker = design.core_on(tile);
    return worker == nullptr ? nullptr : &cores[worker - design.cores.data()];
  };
  for (int id = 0; id < std::ssize(channels); ++id) {
    const ChannelImage& channel = image.channels[id];
    TimedCore* core = channel.kind == PortKind::core ? core_on(channel.channel.tile) : nullptr;
    if (core == nullptr) continue;
    core->channels = &channels;
    (channel.channel.direction == Direction::send ? core->stream_out : core->stream_in) = id;
  }
  for (const ir::Cascade& cascade : design.cascades)
    core_on(cascade.source)->cascade_out = &core_on(cascade.target)->cascade_in;
}

}  // namespace

Model::Model(std::shared_ptr<const Image> own_image,
             std::vector<std::vector<KernelTraits>> own_traits, const ChipTable& own_chip)
    : image(std::move(own_image)), traits(std::move(own_traits)), chip(own_chip) {
  for (int core = 0; core < std::ssize(traits); ++core)
    scripts.emplace_back(*image, core, traits[core], chip);
}

Replayed replay(const Model& model, const machine::CallRecord& record,
                const ReplayRequest& request) {
  const Image& image = *model.image;
  const machine::StartState start(image, record);
  Stage stage{image, model.chip,
              Clock(model.chip.stream_bytes_per_nanosecond(), model.chip.ddr_bytes_per_nanosecond),
              request.drawing};
  for (const std::int64_t value : start.locks) stage.locks.push_back({value});
  for (const ir::LockId lock : request.raised) ++stage.locks[lock].value;

  std::deque<TimedChannel> channels;
  for (int id = 0; id < std::ssize(image.channels); ++id)
    stage.clock.wake(
        channels.emplace_back(stage, id, start.channels[id], record.channel_bytes[id]));
  for (TimedChannel& channel : channels) channel.connect(channels);
  std::deque<TimedCore> cores;
  const std::int64_t* words = record.series.data();
  for (int id = 0; id < std::ssize(image.cores); ++id) {
    stage.clock.wake(cores.emplace_back(stage, id, model.scripts[id], start.cores[id],
                                        machine::CoreSeries(image.cores[id], words),
                                        record.cores[id].laps));
  }
  connect_ports(image, cores, channels);
  TimedSequence sequence(stage, channels, record.numbers, request.settles);
  stage.clock.wake(sequence);

  while (!sequence.has_ended() && (stage.clock.step() || sequence.go_on_after_settling())) {
  }

  std::set<ir::KernelId> uncounted;
  for (const TimedCore& core : cores)
    uncounted.insert(core.uncounted.begin(), core.uncounted.end());
  return {stage.clock.now(),         sequence.has_ended(), stage.ddr_bytes,
          stage.scattered_ddr_bytes, sequence.waits,       {uncounted.begin(), uncounted.end()}};
}

}  // namespace ironsand::timing
