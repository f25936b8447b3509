#include "mlir/read/names.hpp"

#include <charconv>
#include <utility>

namespace ironsand::mlir::reading {

Names::Scope::Scope(Names& names, bool is_isolated)
    : names_(names),
      outer_start_(std::exchange(names.start_, names.bindings_.size())),
      outer_floor_(names.floor_) {
  if (is_isolated) names.floor_ = names.start_;
}

Names::Scope::~Scope() {
  for (auto& bindings = names_.bindings_; bindings.size() > names_.start_; bindings.pop_back())
    names_.latest_.find(bindings.back().name)->second = bindings.back().hidden;
  names_.start_ = outer_start_;
  names_.floor_ = outer_floor_;
}

void Names::bind(std::string_view name, std::vector<Meaning> meanings, const Cursor& at) {
  std::size_t& latest = latest_.try_emplace(name, nothing).first->second;
  if (latest != nothing && latest >= start_)
    at.fail(Kind::invalid, "{:.60} is defined twice", name);
  bindings_.push_back({name, std::move(meanings), latest});
  latest = bindings_.size() - 1;
}

void Names::bind_results(const Statement& statement, std::vector<Meaning> meanings) {
  std::int64_t named = 0;
  for (const Statement::Result& result : statement.results) named += result.count;
  if (!statement.results.empty() && named != std::ssize(meanings))
    statement.refuse(Kind::invalid, "this {} has {}, not {}", statement.name,
                     counted(std::ssize(meanings), "result"), named);
  auto next = std::make_move_iterator(meanings.begin());
  for (const Statement::Result& result : statement.results) {
    const std::size_t latest = latest_.try_emplace(result.name, nothing).first->second;
    if (latest != nothing && latest >= start_)
      statement.refuse(Kind::invalid, "{:.60} is defined twice", result.name);
    bind(result.name, {next, next + result.count}, statement);
    next += result.count;
  }
}

std::vector<Names::Bound> Names::innermost() const {
  std::vector<Bound> own;
  own.reserve(bindings_.size() - start_);
  for (const Binding& binding : std::span(bindings_).subspan(start_))
    own.push_back({binding.name, binding.meanings});
  return own;
}

Meaning Names::read(Cursor& at) const {
  const Cursor start = at;
  const std::string_view written = at.take(TokenKind::value, "a value");
  const std::string_view name = written.substr(0, written.find('#'));
  std::size_t position = 0;
  if (name.size() < written.size() &&
      std::from_chars(&written[name.size() + 1], written.data() + written.size(), position).ec !=
          std::errc())
    position = nothing;
  const auto found = latest_.find(name);
  if (found == latest_.end() || found->second == nothing || found->second < floor_ ||
      position >= bindings_[found->second].meanings.size())
    start.fail(Kind::invalid, "{:.60} is not defined here", written);
  return bindings_[found->second].meanings[position];
}

}  // namespace ironsand::mlir::reading
