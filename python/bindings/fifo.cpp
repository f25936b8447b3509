// Fifos and the sequence's transfers.

#include "ironsand/design/fifo.hpp"

#include "core/fail.hpp"
#include "ironsand/design/dma.hpp"
#include "operand.hpp"

namespace ironsand::python {
namespace {

void bind_transfers(nb::module_& module) {
  nb::class_<TransferPattern>(module, "TransferPattern")
      .def(
          "__init__",
          [](TransferPattern* self, nb::handle offset, nb::handle sizes, nb::handle strides,
             nb::handle length) {
            const Location where = caller();
            const auto size_list = to_operands(sizes, where);
            const auto stride_list = to_operands(strides, where);
            if (size_list.size() != stride_list.size()) {
              reject(where, "there are {} and {}", counted(std::ssize(size_list), "size"),
                     counted(std::ssize(stride_list), "stride"));
            }
            TransferPattern pattern(to_operand(offset, where), {});
            for (std::size_t i = 0; i < size_list.size(); ++i)
              pattern.dims.push_back({size_list[i], stride_list[i]});
            if (!length.is_none()) pattern.length = to_operand(length, where);
            new (self) TransferPattern(std::move(pattern));
          },
          "offset"_a, "sizes"_a, "strides"_a, "length"_a.none());
  nb::class_<Packet>(module, "Packet").def(nb::init<int, int>(), "id"_a, "type"_a);
  nb::class_<Task>(
      module, "Task",
      "A transfer of the runtime sequence, as `fill`, `drain` and `DmaEndpoint.task` return it.")
      .def(nb::init<const Value&>())
      .def_prop_ro("handle", &Task::handle, nb::rv_policy::copy,
                   "The traced value that stands for this task, which a loop can carry.")
      .def(
          "start",
          [](const Task& self, nb::handle repeat_count) {
            if (!repeat_count.is_none()) {
              fail(Kind::unsupported, caller(),
                   "a repeat_count for one start is not supported; configure a task with that "
                   "count");
            }
            start_task(self, caller());
            return self;
          },
          "repeat_count"_a = nb::none(),
          "Pushes the task onto the queue of its channel, and returns the task. A `repeat_count` "
          "for one start is not supported.")
      .def(
          "await_", [](const Task& self) { self.await(caller()); },
          "Blocks the sequence until the task has finished. The task must have been made with "
          "`wait=True`.")
      .def(
          "free", [](const Task& self) { self.free(caller()); },
          "Lets other tasks use this task's descriptors. This neither waits for the task nor "
          "cancels it.");
  nb::class_<TaskGroup>(module, "TaskGroup")
      .def("__init__", [](TaskGroup* self) { new (self) TaskGroup(caller()); })
      .def_prop_ro("id", &TaskGroup::id)
      .def("finish", [](const TaskGroup& self) { self.finish(caller()); })
      .def("add", [](const TaskGroup& self, const Task& task,
                     bool wait) { self.add({task, wait}, caller()); })
      .def("release", [](const TaskGroup& self) {
        std::vector<std::pair<Task, bool>> members;
        for (const auto& [task, wait] : self.release(caller())) members.emplace_back(task, wait);
        return members;
      });
  nb::class_<TransferOptions>(module, "TransferOptions")
      .def(nb::init<std::optional<TransferPattern>, bool, std::optional<TaskGroup>, bool,
                    std::optional<Packet>, int>(),
           "pattern"_a.none(), "wait"_a, "group"_a.none(), "managed"_a, "packet"_a.none(),
           "burst_length"_a)
      .def_rw("offset_parameter", &TransferOptions::offset_parameter);
}

void bind_fifo_options(nb::module_& module) {
  nb::class_<Pad>(module, "Pad").def(nb::init<std::int64_t, std::int64_t>());
  nb::enum_<StreamEnds>(module, "StreamEnds")
      .value("none", StreamEnds::none)
      .value("producer", StreamEnds::producer)
      .value("consumer", StreamEnds::consumer)
      .value("both", StreamEnds::both);
  nb::class_<FifoOptions>(module, "FifoOptions")
      .def(nb::init<>())
      .def_rw("name", &FifoOptions::name)
      .def_rw("depth", &FifoOptions::depth)
      .def_rw("to_stream", &FifoOptions::to_stream)
      .def_rw("from_stream", &FifoOptions::from_stream)
      .def_rw("padding", &FifoOptions::padding)
      .def_rw("pad_value", &FifoOptions::pad_value)
      .def_rw("repeat_count", &FifoOptions::repeat_count)
      .def_rw("initial_values", &FifoOptions::initial_values)
      .def_rw("consumer_type", &FifoOptions::consumer_type)
      .def_rw("exact_depths", &FifoOptions::exact_depths)
      .def_rw("via_dma", &FifoOptions::via_dma)
      .def_rw("synchronized", &FifoOptions::synchronized)
      .def_rw("delegate_tile", &FifoOptions::delegate_tile)
      .def_rw("stream_ends", &FifoOptions::stream_ends)
      .def_rw("stream_port", &FifoOptions::stream_port);
  nb::class_<EndOptions>(module, "EndOptions")
      .def(nb::init<std::optional<int>, Dims, std::optional<int>, std::optional<Tile>>(),
           "depth"_a.none(), "from_stream"_a, "channel"_a.none(), "tile"_a.none())
      .def_ro("from_stream", &EndOptions::from_stream)
      .def_ro("channel", &EndOptions::channel)
      .def_ro("tile", &EndOptions::tile);
  nb::class_<Branch>(module, "FifoBranch")
      .def(nb::init<std::int64_t, std::optional<Type>, std::optional<int>, FifoOptions,
                    std::optional<int>>(),
           "offset"_a, "type"_a.none(), "depth"_a.none(), "options"_a, "channel"_a = nb::none());
}

}  // namespace

void bind_fifo(nb::module_& module) {
  bind_transfers(module);
  bind_fifo_options(module);
  nb::class_<FifoEnd> end(module, "FifoEnd");
  nb::class_<ObjectFifo>(module, "ObjectFifo")
      .def("__init__",
           [](ObjectFifo* self, const Type& type, const FifoOptions& options) {
             new (self) ObjectFifo(type, options, caller());
           })
      .def_prop_ro("name", &ObjectFifo::name)
      .def_prop_ro("type", &ObjectFifo::type)
      .def_prop_ro("options", &ObjectFifo::options, nb::rv_policy::copy)
      .def_prop_ro("ends", &ObjectFifo::ends, nb::rv_policy::move)
      .def("prod", [](const ObjectFifo& self,
                      const EndOptions& options) { return self.prod(options, caller()); })
      .def("cons", [](const ObjectFifo& self,
                      const EndOptions& options) { return self.cons(options, caller()); })
      .def("set_iteration_count",
           [](const ObjectFifo& self, int count) { self.set_iteration_count(count, caller()); })
      .def("set_repeat_count",
           [](const ObjectFifo& self, int count) { self.set_repeat_count(count, caller()); });

  end.def_prop_ro("is_producer", &FifoEnd::is_producer)
      .def_prop_ro("fifo", &FifoEnd::fifo, nb::rv_policy::move)
      .def_prop_ro("depth", &FifoEnd::depth)
      .def_prop_ro("options", &FifoEnd::options, nb::rv_policy::copy)
      .def_prop_ro("tile", &FifoEnd::tile, nb::rv_policy::move)
      .def("is_same", &FifoEnd::operator==)
      .def("attach", [](const FifoEnd& self, const Tile& tile) { self.attach(tile, caller()); })
      .def("acquire", [](const FifoEnd& self,
                         int count) { return std::vector<Array>(self.acquire(count, caller())); })
      .def("release", [](const FifoEnd& self, int count) { self.release(count, caller()); })
      .def("fill",
           [](const FifoEnd& self, const Array& host, const TransferOptions& options) {
             return self.fill(host, options, caller());
           })
      .def("drain",
           [](const FifoEnd& self, const Array& host, const TransferOptions& options) {
             return self.drain(host, options, caller());
           })
      .def("split", [](const FifoEnd& self, const std::vector<Branch>& branches,
                       const Tile& tile) { return self.split(branches, tile, caller()); })
      .def("join", [](const FifoEnd& self, const std::vector<Branch>& branches,
                      const Tile& tile) { return self.join(branches, tile, caller()); })
      .def("forward", [](const FifoEnd& self, const Branch& branch, const Tile& tile) {
        return self.forward(branch, tile, caller());
      });
  module.def("link", [](const std::vector<FifoEnd>& sources, const std::vector<FifoEnd>& targets,
                        const std::vector<std::int64_t>& offsets,
                        const Tile& tile) { link(sources, targets, offsets, tile, caller()); });
}

}  // namespace ironsand::python
