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
    const int core = image.core_on(tile);
    return core == ir::none ? nullptr : &cores[core];
  };
  for (int id = 0; id < std::ssize(channels); ++id) {
    const ChannelImage& channel = image.channels[id];
    TimedCore* core = channel.kind == PortKind::core ? core_on(channel.channel.tile) : nullptr;
    if (core == nullptr) continue;
    core->channels = &channels;
    (channel.sends() ? core->stream_out : core->stream_in) = id;
  }
  for (const ir::Cascade& cascade : design.cascades)
    core_on(cascade.source)->cascade_out = &core_on(cascade.target)->cascade_in;
}

}  // namespace

Model::Model(std::shared_ptr<const Image> own_image,
             std::vector<std::vector<KernelTraits>> own_traits, const ChipTable& own_chip)
    : image(std::move(own_image)), traits(std::move(own_traits)), chip(own_chip) {
  for (int core = 0; core < std::ssize(traits); ++core)
    cores.emplace_back(*image, core, traits[core], chip);
}

Simulated simulate(const Model& model, const machine::CallRecord& record,
                   const SimulationRequest& request) {
  const Image& image = *model.image;
  const machine::Snapshot state =
      record.start
          ? record.start
          : std::make_shared<const machine::MachineState>(machine::MachineState::loaded(image));
  const machine::MachineState& start = *state;
  SharedState shared{
      image, model.chip,
      Clock(model.chip.stream_bytes_per_nanosecond(), model.chip.ddr_bytes_per_nanosecond),
      request.drawing};
  for (ir::LockId id = 0; id < std::ssize(start.locks); ++id)
    shared.locks.push_back({{start.locks[id], image.uses.may_acquire(id)}});
  for (const ir::LockId lock : request.raised) ++shared.locks[lock].value;

  std::deque<TimedChannel> channels;
  for (int id = 0; id < std::ssize(image.channels); ++id)
    shared.clock.wake(channels.emplace_back(shared, id, record.channel_bytes[id]));
  for (TimedChannel& channel : channels) channel.connect(channels);
  for (const auto& [id, packet_ids] : record.packet_ids) channels[id].packet_ids = packet_ids;
  machine::DescriptorTables tables(image);
  machine::CallData earlier_calls;
  for (int id = 0; id < std::ssize(channels); ++id)
    channels[id].resume(start.channels[id], tables, earlier_calls);
  std::deque<TimedCore> cores;
  const std::int64_t* words = record.series.data();
  for (int id = 0; id < std::ssize(image.cores); ++id) {
    shared.clock.wake(cores.emplace_back(shared, id, model.cores[id], start.cores[id],
                                         machine::CoreSeries(image.cores[id], words),
                                         record.cores[id].repeats));
  }
  connect_ports(image, cores, channels);
  TimedSequence sequence(shared, channels, cores, tables, record.numbers, request.settles);
  shared.clock.wake(sequence);

  try {
    while (!sequence.has_ended() && (shared.clock.step() || sequence.go_on_after_settling())) {
    }
  } catch (const Error&) {
    // A record lacks the registers that earlier calls or control packets wrote, so a sequence that
    // relies on those stops short, and its time is extrapolated.
    if (!image.writes_registers) throw;
  }

  Simulated result{shared.clock.now(), sequence.has_ended(), shared.ddr_bytes,
                   shared.scattered_ddr_bytes, sequence.waits};
  result.overflowing_task = sequence.overflowing_task;
  std::set<ir::KernelId> uncounted;
  for (const TimedCore& core : cores)
    uncounted.insert(core.uncounted.begin(), core.uncounted.end());
  result.uncounted.assign(uncounted.begin(), uncounted.end());
  while (request.runs_on && shared.clock.step()) {
  }
  for (const TimedChannel& channel : channels) result.bytes_moved.push_back(channel.bytes_moved);
  return result;
}

}  // namespace ironsand::timing
