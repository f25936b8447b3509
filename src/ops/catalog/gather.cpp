#include <algorithm>
#include <cstring>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "ops/builtin.hpp"
#include "ops/through_memory_tile.hpp"

namespace ironsand {
namespace {

/// A sequence cannot read memory, so the host passes it the ids, up to this many a launch.
constexpr std::int64_t ids_per_launch = 64;

struct Gather : OperatorDefinition {
  Param<> rows{this, "rows", {.help = "How many rows are looked up."}};
  Param<> table_rows{this, "table_rows", {.help = "The number of rows in the table."}};
  Param<> row{this, "row", {.help = "The length of a row."}};
  Param<DType> dtype{this, "dtype", DType::bf16, {.help = "The dtype of the table and of y."}};
  Param<DType> id_dtype{this, "id_dtype", DType::i32, {.help = "The dtype of the ids."}};
  Tunable<> feeds{this, "feeds", {.maximum = 4, .help = "How many streams share the rows."}};

  In table{this, "table", {table_rows, row}, {.dtype = dtype}};
  In control{this, "control", {rows}, {.dtype = id_dtype}};
  Out y{this, "y", {rows, row}, {.dtype = dtype}};
  PerCall valid_rows{this, "valid_rows", rows};

  /// It divides `rows`, so that every launch stays inside the output.
  std::int64_t batch() const {
    std::int64_t count = std::min(*rows, ids_per_launch);
    while (rows % count != 0) --count;
    return count;
  }
  std::int64_t most_feeds() const { return std::clamp(device().columns() / 2, 1, 4); }
  std::int64_t padded_row() const {
    return round_up(row, std::max<std::int64_t>(4 / size_of(dtype), 1));
  }

  void validate() override {
    if (!is_integer(dtype) && !is_float(dtype)) refuse("its table holds integers or floats");
    if (!is_integer(id_dtype)) refuse("ids are integers");
  }
  void resolve() override { feeds.default_to(std::min(batch(), most_feeds())); }
  void compatible() const override {
    if (feeds > most_feeds()) refuse(fmt::format("feeds is at most {}", most_feeds()));
  }
  Type staged_type(const Slot& slot) const override {
    Type type = slot.type();
    if (&slot != &control) type.shape.back() = padded_row();
    return type;
  }

  Design design() const override {
    const std::int64_t length = padded_row();
    Program program(device());
    std::vector<ThroughMemoryTile> lanes;
    lanes.reserve(feeds);
    for (int lane = 0; lane < std::min(*feeds, batch()); ++lane) {
      lanes.emplace_back(Type{dtype, {ThroughMemoryTile::object_for(length, dtype)}}, lane);
    }
    // The table, the output, the first output row, and the ids, of which -1 is none.
    std::vector<Type> types = {parameters()[table.position()], parameters()[y.position()]};
    types.insert(types.end(), 1 + batch(), scalar_of<std::int32_t>());
    program.sequence(types, [&](const std::vector<SequenceArgument>& arguments) {
      const Value first = arguments[2];
      const auto run = [&](const Value& index) {
        return TransferPattern(index * length, {{length, 1}});
      };
      for (std::int64_t start = 0; start < batch(); start += feeds) {
        if_(Value(arguments[3 + start]) >= 0, [&] {
          const TaskGroup group;
          for (std::int64_t i = start; i < std::min(start + feeds, batch()); ++i) {
            // Feeds past the bound fetch row 0, into rows that are free to hold anything.
            const Value id = maximum(Value(arguments[3 + i]), 0);
            lanes[i - start].move(arguments[0], run(id), arguments[1], run(first + i), group);
          }
          group.finish();
        });
      }
    });
    return program.finish();
  }

  void dispatch(const HostCall& call, const Launch& launch) const override {
    const std::int64_t count = batch();
    for (std::int64_t first = 0; first < call[valid_rows]; first += count) {
      std::vector<Argument> arguments = {call[table], call[y], first};
      for (std::int64_t i = first; i < first + count; ++i) {
        const double last = static_cast<double>(table_rows - 1);
        const double id = i < call[valid_rows] ? std::clamp(call[control].at(i), 0.0, last) : -1;
        arguments.emplace_back(static_cast<std::int64_t>(id));
      }
      launch(arguments);
    }
  }

  void reference(const HostCall& call) const override {
    const Tensor ids = call[control].cast(DType::i64);
    const std::int64_t bytes = row * size_of(dtype);
    for (std::int64_t i = 0; i < call[valid_rows]; ++i) {
      const auto id = std::clamp<std::int64_t>(ids.values<std::int64_t>()[i], 0, table_rows - 1);
      std::memmove(call[y].data() + i * bytes, call[table].data() + id * bytes, bytes);
    }
  }

  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
  std::int64_t operations() const override { return 0; }
};

const AtLoad gather_operator([] {
  add_operator<Gather>("Gather", "The rows of table that control names, clipped to the table");
});

}  // namespace
}  // namespace ironsand
