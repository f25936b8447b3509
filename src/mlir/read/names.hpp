#pragma once

// This keeps what each `%name` of the text stands for. Only numbers and arrays become values of the
// IR; tiles, locks and the rest are positions in the design's tables.

#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "design/body.hpp"
#include "mlir/read/statement.hpp"

namespace ironsand::mlir::reading {

struct TileName {
  ir::TileId id;
};
struct LockName {
  ir::LockId id;
};
struct BufferName {
  ir::BufferId id;
};
/// A number or array of the body that is being read.
struct ValueName {
  ir::ValueId id;
};
/// A constant from outside that body.
struct OuterConstant {
  DType dtype;
  Scalar value;
};
/// The objects of one acquire.
struct Window {
  ir::ValueId first;
  int count;
};
/// The words of a `memref.global`, in a sequence.
struct GlobalData {
  Tensor words;
};
/// A part of one of a sequence's array parameters.
struct HostPart {
  ir::ValueId parameter;
  std::int64_t first_element;
  Type type;
};
/// Bytes of one of a sequence's parameters, seen as another type.
struct HostView {
  ir::ValueId parameter;
  std::int64_t first_byte;
  Type type;
};
/// An array's address plus some numbers of bytes, on its way to a kernel.
struct Address {
  ir::ValueId array;
  std::vector<ir::ValueId> terms;
};

/// `monostate` is for a result that nothing can use, such as a core's.
using Meaning = std::variant<std::monostate, TileName, LockName, BufferName, ValueName,
                             OuterConstant, Window, GlobalData, HostPart, HostView, Address>;

class Names {
 public:
  /// The names that are bound while it lives end with it.
  class Scope {
   public:
    /// An isolated scope, such as a function's, cannot see the names from before it.
    explicit Scope(Names& names, bool is_isolated = false);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Names& names_;
    std::size_t outer_start_, outer_floor_;
  };

  void bind(std::string_view name, std::vector<Meaning> meanings, const Cursor& at);
  /// Gives an operation's results their meanings. The text may leave all of them unnamed.
  void bind_results(const Statement& statement, std::vector<Meaning> meanings);

  struct Bound {
    std::string_view name;
    std::vector<Meaning> meanings;
  };
  /// The names of the innermost scope.
  std::vector<Bound> innermost() const;

  /// Reads a `%name`.
  Meaning read(Cursor& at) const;

  template <class Sort>
  Sort read_as(Cursor& at, std::string_view what) const {
    const Cursor start = at;
    Meaning meaning = read(at);
    if (!std::holds_alternative<Sort>(meaning)) start.fail_expecting(what);
    return std::get<Sort>(std::move(meaning));
  }
  ir::TileId tile(Cursor& at) const { return read_as<TileName>(at, "a tile").id; }
  ir::LockId lock(Cursor& at) const { return read_as<LockName>(at, "a lock").id; }

 private:
  static constexpr std::size_t nothing = -1;

  struct Binding {
    std::string_view name;
    std::vector<Meaning> meanings;
    /// The binding of the same name that this one hides.
    std::size_t hidden;
  };

  std::vector<Binding> bindings_;
  std::unordered_map<std::string_view, std::size_t> latest_;
  /// The first binding of the innermost scope, and the first that can be seen.
  std::size_t start_ = 0, floor_ = 0;
};

}  // namespace ironsand::mlir::reading
