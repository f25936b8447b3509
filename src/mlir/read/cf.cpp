// This reads a region of several blocks, joined by the branches of the `cf` dialect. The IR has
// only structured loops and branches, so those are made of the blocks. A block that both sides of a
// branch can reach before they meet is read once for each.

#include "mlir/read/block_graph.hpp"
#include "mlir/read/body.hpp"

namespace ironsand::mlir::reading {
namespace {

class BlockReader {
 public:
  BlockReader(BodyReader& reader, const Cursor& region, const Statement& owner)
      : reader_(reader), owner_(owner), blocks_(blocks_of(region)), graph_(blocks_, owner) {
    if (blocks_.size() > 1) find_users();
  }

  std::vector<Meaning> run() {
    follow(Jump{0, {}}, BlockGraph::outside);
    return std::move(returned_);
  }

 private:
  struct Jump {
    BlockId block = BlockGraph::outside;
    ValueIds arguments = {};
  };

  /// A `cf.cond_br`.
  struct Fork {
    ir::ValueId condition;
    Jump if_true, if_false;
  };

  void find_users() {
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      for (const Statement& statement : blocks_[id].statements) {
        for (auto [at, last] = statement.rest(); at < last; ++at) {
          const std::string_view text = owner_.source().text_of(at);
          if (text.starts_with('%')) users_[text.substr(0, text.find('#'))].insert(id);
        }
      }
    }
  }

  Jump read_jump(Statement& branch) {
    Jump jump{graph_.named(branch), {}};
    branch.skip();
    if (branch.is("(")) {
      Cursor list = branch.group("(");
      jump.arguments = reader_.numbers(list);
      if (list.accept(":")) list.types();
      list.finish();
    }
    return jump;
  }

  /// The attributes of a branch only tune the device's code.
  static void finish_branch(Statement& branch) {
    branch.read_attributes();
    branch.all_attributes();
    branch.finish();
  }

  Fork read_fork(Statement& branch) {
    Fork fork{reader_.number(branch), {}, {}};
    reader_.require_dtype(fork.condition, DType::i1, branch);
    for (Jump* side : {&fork.if_true, &fork.if_false}) {
      branch.expect(",");
      *side = read_jump(branch);
    }
    finish_branch(branch);
    return fork;
  }

  /// Reads a block, and returns the operation that ends it.
  std::optional<Statement> enter(const Jump& jump) {
    TextBlock& block = blocks_[jump.block];
    if (block.parameters.size() != jump.arguments.size())
      owner_.refuse(Kind::invalid, "{:.60} takes {}, and a branch passes {}", block.label,
                    counted(std::ssize(block.parameters), "value"), jump.arguments.size());
    for (std::size_t i = 0; i < jump.arguments.size(); ++i) {
      const Parameter& parameter = block.parameters[i];
      if (parameter.type.sort == WrittenType::Sort::number)
        reader_.require_dtype(jump.arguments[i], parameter.type.type.dtype, owner_);
      reader_.names.bind(parameter.name, {ValueName{jump.arguments[i]}}, parameter.start);
    }
    if (block.statements.empty()) return std::nullopt;
    // Reading uses the statements up, so a block that may be read again is copied.
    std::vector<Statement> copy;
    if (blocks_.size() > 1) {
      copy = block.statements;
      owner_.source().charge(owner_.token(),
                             1 + copy.back().rest().last - copy.front().rest().first);
    }
    const Statement* last = reader_.read_all(copy.empty() ? block.statements : copy);
    return last != nullptr ? std::optional(*last) : std::nullopt;
  }

  /// Reads a block, with both sides of its branch if it has two, and returns the way on.
  Jump pass_through(const Jump& jump, BlockId stop) {
    std::optional<Statement> last = enter(jump);
    if (!last) return {};
    if (last->name == "cf.cond_br") {
      const Fork fork = read_fork(*last);
      return read_sides(*last, fork, graph_.join_of(jump.block, stop));
    }
    if (last->name == "cf.br") {
      Jump next = read_jump(*last);
      finish_branch(*last);
      return next;
    }
    const bool yields = last->name == "scf.yield" && owner_.name == "scf.execute_region";
    if (last->name != "aie.end" && !last->name.ends_with("return") && !yields)
      last->refuse_unknown();
    for (bool more = last->is(TokenKind::value); more; more = last->accept(","))
      returned_.push_back(reader_.names.read(*last));
    last->skip_types();
    last->finish();
    return {};
  }

  /// Reads blocks up to a branch to `stop`, and returns what that branch passes.
  ValueIds follow(Jump jump, BlockId stop) {
    while (jump.block != stop) {
      if (jump.block == BlockGraph::outside) graph_.refuse_branches_to(stop);
      if (open_loops_.contains(jump.block)) graph_.refuse_branches_to(jump.block);
      const BlockGraph::Loop* loop = graph_.loop_at(jump.block);
      jump = loop == nullptr ? pass_through(jump, stop) : read_loop_at(jump, *loop);
    }
    return std::move(jump.arguments);
  }

  /// What one side of a branch passes to the join, or else returns.
  ValueIds read_side(const Statement& branch, const Jump& side, BlockId join) {
    ValueIds passed = follow(side, join);
    for (const Meaning& meaning : std::exchange(returned_, {})) {
      passed.push_back(reader_.value_of(meaning, branch));
      if (!reader_.info(passed.back()).type.is_scalar())
        branch.refuse(Kind::unsupported, "returning an array from one side of a branch");
    }
    return passed;
  }

  Jump read_sides(const Statement& op, const Fork& fork, BlockId join) {
    ir::If branch{fork.condition, {}, {}};
    branch.then =
        reader_.nested(op, [&] { branch.then_yielded = read_side(op, fork.if_true, join); });
    branch.otherwise =
        reader_.nested(op, [&] { branch.else_yielded = read_side(op, fork.if_false, join); });
    Jump next{join, add_branch(reader_, op, std::move(branch))};
    if (join != BlockGraph::outside) return next;
    for (const ir::ValueId id : next.arguments) returned_.emplace_back(ValueName{id});
    return {};
  }

  Jump read_loop_at(const Jump& entry, const BlockGraph::Loop& loop) {
    open_loops_.insert(entry.block);
    Jump next;
    if (loop.last) {
      next = read_tested_loop(entry, loop);
    } else {
      read_ring(entry);
    }
    open_loops_.erase(entry.block);
    return next;
  }

  void read_ring(const Jump& entry) {
    ir::For loop = open_ended_loop(reader_, entry.arguments);
    loop.endless = true;
    loop.body = reader_.nested(owner_, [&] {
      loop.yielded = follow(pass_through({entry.block, loop.carried}, entry.block), entry.block);
    });
    require_like(reader_, loop.yielded, loop.carried, owner_);
    reader_.emit(std::move(loop));
  }

  /// The numbers that a loop has named so far, and that the blocks after it use.
  std::vector<Names::Bound> used_after(const BlockGraph::Loop& loop) const {
    std::vector<Names::Bound> names = reader_.names.innermost();
    std::erase_if(names, [&](const Names::Bound& own) {
      const auto found = users_.find(own.name);
      return found == users_.end() || std::ranges::all_of(found->second, [&](BlockId user) {
               return loop.blocks.contains(user);
             });
    });
    for (const Names::Bound& own : names) {
      for (const Meaning& meaning : own.meanings) {
        const auto* value = std::get_if<ValueName>(&meaning);
        if (value == nullptr || !reader_.info(value->id).type.is_scalar())
          owner_.refuse(Kind::unsupported, "using {:.60} after its loop; only a number can be",
                        own.name);
      }
    }
    return names;
  }

  /// Returns the branch that leaves the loop.
  Jump read_tested_loop(const Jump& entry, const BlockGraph::Loop& loop) {
    const BlockId last = loop.last.value_or(entry.block);
    Jump inside;
    std::vector<Names::Bound> kept;
    const auto test = [&](const ValueIds& carried) {
      Jump jump{entry.block, carried};
      if (last != entry.block) jump = {last, follow(pass_through(jump, last), last)};
      std::optional<Statement> branch = enter(jump);
      if (!branch || branch->name != "cf.cond_br") graph_.refuse_branches_to(last);
      Fork fork = read_fork(*branch);
      if (fork.if_true.block == loop.after) {
        std::swap(fork.if_true, fork.if_false);
        fork.condition =
            reader_.binary(BinaryOp::bit_xor, fork.condition, reader_.integer(DType::i1, 1));
      }
      inside = fork.if_true;
      LoopTest tested{fork.condition, fork.if_false.arguments};
      kept = used_after(loop);
      for (const Names::Bound& own : kept) {
        for (const Meaning& meaning : own.meanings)
          tested.results.push_back(std::get<ValueName>(meaning).id);
      }
      return tested;
    };
    ValueIds results = add_while(reader_, owner_, entry.arguments, test,
                                 [&] { return follow(inside, entry.block); });
    for (; !kept.empty(); kept.pop_back()) {
      std::vector<Meaning>& meanings = kept.back().meanings;
      for (auto own = meanings.rbegin(); own != meanings.rend(); ++own, results.pop_back())
        *own = ValueName{results.back()};
      reader_.names.bind(kept.back().name, std::move(meanings), owner_);
    }
    return {loop.after, std::move(results)};
  }

  BodyReader& reader_;
  const Statement& owner_;
  std::vector<TextBlock> blocks_;
  BlockGraph graph_;
  /// The blocks in which each name is an operand.
  std::unordered_map<std::string_view, std::set<BlockId>> users_;
  /// The heads of the loops that are being read.
  std::set<BlockId> open_loops_;
  std::vector<Meaning> returned_;
};

}  // namespace

std::vector<Meaning> read_blocks(BodyReader& reader, const Cursor& region, const Statement& owner) {
  return BlockReader(reader, region, owner).run();
}

}  // namespace ironsand::mlir::reading
