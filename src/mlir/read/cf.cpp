// This reads a region of several blocks, joined by the branches of the `cf` dialect. The IR has
// only structured loops, so the blocks must form those: a ring with no way out, or a loop whose
// first block tests whether to go on.

#include "mlir/read/body.hpp"

namespace ironsand::mlir::reading {
namespace {

class BlockReader {
 public:
  BlockReader(BodyReader& reader, const Cursor& region, const Statement& owner)
      : reader_(reader),
        owner_(owner),
        blocks_(blocks_of(region)),
        entries_(blocks_.size()),
        is_read_(blocks_.size()) {
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      if (!positions_.emplace(blocks_[i].label, i).second)
        owner.refuse(Kind::invalid, "two blocks of this {} are called {:.60}", owner.name,
                     blocks_[i].label);
    }
    count_entries();
  }

  std::vector<Meaning> run() {
    follow(Jump{0, {}}, no_block);
    return std::move(returned_);
  }

 private:
  static constexpr std::size_t no_block = -1;

  struct Jump {
    std::size_t block;
    ValueIds arguments;
  };

  std::size_t position_of(const Cursor& label) const {
    const auto found = positions_.find(label.peek());
    if (!label.is(TokenKind::label) || found == positions_.end())
      label.fail_expecting("the label of a block of this region");
    return found->second;
  }

  /// Only blocks that can be reached count. One that is entered twice is the head of a loop.
  void count_entries() {
    entries_[0] = 1;
    for (std::vector<std::size_t> waiting = {0}; !waiting.empty();) {
      const TextBlock& block = blocks_[waiting.back()];
      waiting.pop_back();
      if (block.statements.empty() || !block.statements.back().name.starts_with("cf.")) continue;
      for (Cursor at = block.statements.back(); !at.is_done(); at.skip()) {
        if (at.is(TokenKind::label) && ++entries_[position_of(at)] == 1)
          waiting.push_back(position_of(at));
      }
    }
  }

  Jump read_jump(Statement& branch) {
    Jump jump{position_of(branch), {}};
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

  void bind_parameters(const Jump& jump) {
    const std::vector<Parameter>& parameters = blocks_[jump.block].parameters;
    if (parameters.size() != jump.arguments.size())
      owner_.refuse(Kind::invalid, "{:.60} takes {}, and a branch passes {}",
                    blocks_[jump.block].label, counted(std::ssize(parameters), "value"),
                    jump.arguments.size());
    for (std::size_t i = 0; i < parameters.size(); ++i)
      reader_.names.bind(parameters[i].name, {ValueName{jump.arguments[i]}}, parameters[i].start);
  }

  /// Reads a block, and returns the operation that ends it.
  Statement* enter(const Jump& jump) {
    if (is_read_[jump.block])
      owner_.refuse(Kind::unsupported,
                    "the branches to {:.60}, which do not form a loop; use scf.if",
                    blocks_[jump.block].label);
    is_read_[jump.block] = true;
    bind_parameters(jump);
    return reader_.read_all(blocks_[jump.block].statements);
  }

  /// Reads a block that has at most one way on.
  std::optional<Jump> pass_through(const Jump& jump) {
    Statement* last = enter(jump);
    if (last == nullptr) return std::nullopt;
    if (last->name == "cf.br") {
      Jump next = read_jump(*last);
      finish_branch(*last);
      return next;
    }
    if (last->name == "cf.cond_br")
      last->refuse(Kind::unsupported,
                   "cf.cond_br anywhere but in the first block of a loop; use scf.if");
    if (last->name != "aie.end" && !last->name.ends_with("return")) last->refuse_unknown();
    for (bool more = last->is(TokenKind::value); more; more = last->accept(","))
      returned_.push_back(reader_.names.read(*last));
    last->skip_types();
    last->finish();
    return std::nullopt;
  }

  /// Reads blocks up to a branch back to `head`, and returns what that branch passes.
  ValueIds follow(std::optional<Jump> jump, std::size_t head) {
    while (jump && jump->block != head) {
      const std::vector<Statement>& statements = blocks_[jump->block].statements;
      if (entries_[jump->block] < 2 || statements.empty()) {
        jump = pass_through(*jump);
      } else if (statements.back().name == "cf.cond_br") {
        jump = read_tested_loop(*jump);
      } else {
        read_ring(*jump);
        jump.reset();
      }
    }
    if (jump) return std::move(jump->arguments);
    if (head != no_block)
      owner_.refuse(Kind::unsupported,
                    "the branches from {:.60}, which do not lead back to it; a loop goes on when "
                    "its condition is true",
                    blocks_[head].label);
    return {};
  }

  void read_ring(const Jump& entry) {
    ir::For loop = open_ended_loop(reader_, entry.arguments);
    loop.endless = true;
    loop.body = reader_.nested(owner_, [&] {
      loop.yielded = follow(pass_through({entry.block, loop.carried}), entry.block);
    });
    reader_.emit(std::move(loop));
  }

  /// Returns the branch that leaves the loop.
  Jump read_tested_loop(const Jump& entry) {
    Jump inside, exit;
    const auto test = [&](const ValueIds& carried) {
      Statement& branch = *enter({entry.block, carried});
      LoopTest tested{reader_.number(branch), carried};
      branch.expect(",");
      inside = read_jump(branch);
      branch.expect(",");
      exit = read_jump(branch);
      finish_branch(branch);
      tested.results.insert(tested.results.end(), exit.arguments.begin(), exit.arguments.end());
      return tested;
    };
    const ValueIds results = add_while(reader_, owner_, entry.arguments, test,
                                       [&] { return follow(inside, entry.block); });
    // The blocks after the loop can still use the parameters of its first block.
    const auto split = results.begin() + std::ssize(entry.arguments);
    bind_parameters({entry.block, {results.begin(), split}});
    return {exit.block, {split, results.end()}};
  }

  BodyReader& reader_;
  const Statement& owner_;
  std::vector<TextBlock> blocks_;
  std::unordered_map<std::string_view, std::size_t> positions_;
  std::vector<int> entries_;
  std::vector<bool> is_read_;
  std::vector<Meaning> returned_;
};

}  // namespace

std::vector<Meaning> read_blocks(BodyReader& reader, const Cursor& region, const Statement& owner) {
  return BlockReader(reader, region, owner).run();
}

}  // namespace ironsand::mlir::reading
