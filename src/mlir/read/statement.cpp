#include "mlir/read/statement.hpp"

#include <utility>

namespace ironsand::mlir::reading {
namespace {

bool is_operation_name(const Cursor& at, std::uint32_t ahead) {
  const std::string_view text = at.peek(ahead);
  const bool is_dotted = text.find('.') != std::string_view::npos;
  if (at.is(TokenKind::string, ahead)) return is_dotted && at.peek(ahead + 1) == "(";
  // These three may leave out their dialect.
  return at.is(TokenKind::word, ahead) &&
         (is_dotted || text == "module" || text == "return" || text == "call");
}

bool starts_alias(const Cursor& at) {
  return (at.is(TokenKind::attribute) || at.is(TokenKind::type)) && at.peek(1) == "=";
}

bool starts_label(const Cursor& at) {
  if (!at.is(TokenKind::label)) return false;
  Cursor after = at;
  after.skip();
  if (after.is("(")) after.skip();
  return after.is(":");
}

/// Steps over `%a, %b:2` and returns them.
std::vector<Statement::Result> read_results(Cursor& at) {
  std::vector<Statement::Result> results;
  while (at.is(TokenKind::value)) {
    Statement::Result& result =
        results.emplace_back(Statement::Result{at.take(TokenKind::value, "a value"), 1});
    if (at.is(":") && at.is(TokenKind::number, 1)) {
      at.skip();
      result.count = at.small();
    }
    if (!at.is(",") || !at.is(TokenKind::value, 1)) break;
    at.skip();
  }
  return results;
}

/// Steps to where the next operation, label or alias starts, and returns the last `loc` on the way.
std::optional<Cursor> skip_to_next(Cursor& at) {
  std::optional<Cursor> location;
  while (!at.is_done() && !is_operation_name(at, 0) && !starts_label(at) && !starts_alias(at)) {
    if (at.is(TokenKind::value)) {
      Cursor after = at;
      read_results(after);
      if (after.is("=") && is_operation_name(after, 1)) break;
      at = after;
      location.reset();
    } else if (at.is("loc") && at.peek(1) == "(") {
      location = at;
      at.skip();
      at.skip();
    } else {
      at.skip();
      location.reset();
    }
  }
  return location;
}

/// The first `"file":line` in a location. Calls list the innermost first, as a finding wants it.
std::optional<Location> line_in(const Cursor& location, int depth = 0) {
  constexpr int max_aliases = 16;
  const auto [first, last] = location.rest();
  for (std::uint32_t position = first; position < last && depth < max_aliases; ++position) {
    Cursor at(location.source(), {position, last});
    if (const auto alias = at.accept_alias()) {
      if (const auto found = line_in(*alias, depth + 1)) return found;
    } else if (at.is(TokenKind::string) && at.peek(1) == ":" && at.is(TokenKind::number, 2)) {
      if (depth > 0) at.source().charge(at.token(), at.token().length / 64);
      const std::string file = at.string();
      at.skip();
      const int line = at.small();
      if (line > 0 && file != "-") return Location::at(file, line);
    }
  }
  return std::nullopt;
}

Statement read_statement(Cursor& at) {
  std::vector<Statement::Result> results = read_results(at);
  if (!results.empty()) at.expect("=");
  if (!is_operation_name(at, 0)) at.fail_expecting("an operation");
  const Cursor head = at;
  at.skip();
  TokenRange rest = at.rest();
  const std::optional<Cursor> location = skip_to_next(at);
  rest.last = location.value_or(at).rest().first;
  const auto line =
      location ? line_in(Cursor(at.source(), {rest.last, at.rest().first})) : std::nullopt;
  return {head, rest, std::move(results), line.value_or(at.source().where(head.token()))};
}

}  // namespace

Statement::Statement(const Cursor& head, TokenRange rest, std::vector<Result> named, Location line)
    : Cursor(head.source(), rest),
      name(head.peek()),
      results(std::move(named)),
      where(line),
      head_(head) {}

void Statement::read_attributes() {
  if (!is("{")) return;
  group("{").each([&](Cursor& at) {
    const Cursor start = at;
    std::string key = at.keyword();
    const bool has_value = at.accept("=");
    const std::uint32_t first = at.rest().first;
    while (has_value && !at.is_done() && !at.is(",")) at.is("<") ? at.skip_angles() : at.skip();
    attributes_.push_back({std::move(key), start, Cursor(source(), {first, at.rest().first})});
  });
}

std::optional<Cursor> Statement::attribute(std::string_view key) {
  const auto found = std::ranges::find(attributes_, key, &Attribute::key);
  if (found == attributes_.end()) return std::nullopt;
  found->is_used = true;
  return found->value;
}

Cursor Statement::required(std::string_view key) {
  const auto value = attribute(key);
  if (!value) refuse(Kind::invalid, "{} needs the attribute '{}'", name, key);
  return *value;
}

std::optional<int> Statement::small_attribute(std::string_view key) {
  auto value = attribute(key);
  if (!value) return std::nullopt;
  const int number = value->typed_small();
  value->finish();
  return number;
}

bool Statement::flag(std::string_view key, bool otherwise) {
  auto value = attribute(key);
  if (!value) return otherwise;
  return value->is_done() || value->literal(DType::i1).integer != 0;
}

std::vector<std::pair<std::string, Cursor>> Statement::all_attributes() {
  std::vector<std::pair<std::string, Cursor>> all;
  for (Attribute& own : attributes_) {
    own.is_used = true;
    all.emplace_back(own.key, own.value);
  }
  return all;
}

void Statement::skip_types() {
  if (accept(":")) types();
}

void Statement::finish() const {
  Cursor::finish();
  for (const Attribute& own : attributes_) {
    if (!own.is_used && own.key.find('.') == std::string::npos)
      own.start.fail(Kind::unsupported, "the attribute '{:.40}' of {}", own.key, name);
  }
}

void Statement::refuse_unknown() const {
  if (name.starts_with('"'))
    refuse(Kind::unsupported, "the generic form of {:.60}; print the module in the custom form",
           name);
  refuse(Kind::unsupported, "the operation '{:.60}' here", name);
}

std::vector<Parameter> parameters_of(Cursor list) {
  std::vector<Parameter> parameters;
  list.each([&](Cursor& at) {
    Parameter& parameter = parameters.emplace_back(Parameter{{}, {}, at});
    if (at.is(TokenKind::value)) {
      parameter.name = at.take(TokenKind::value, "a name");
      at.expect(":");
    }
    parameter.type = at.any_type();
    // A parameter's attributes are hints to the device's code generator.
    if (at.is("{")) at.skip();
    if (at.accept("loc")) at.group("(");
  });
  return parameters;
}

std::vector<TextBlock> blocks_of(Cursor region) {
  std::vector<TextBlock> blocks;
  while (!region.is_done()) {
    if (starts_label(region)) {
      blocks.push_back({region.take(TokenKind::label, "a label")});
      if (region.is("(")) blocks.back().parameters = parameters_of(region.group("("));
      region.expect(":");
      continue;
    }
    if (blocks.empty()) blocks.emplace_back();
    blocks.back().statements.push_back(read_statement(region));
  }
  if (blocks.empty()) blocks.emplace_back();
  return blocks;
}

TextBlock block_of(const Cursor& region) {
  std::vector<TextBlock> blocks = blocks_of(region);
  if (blocks.size() > 1) region.fail(Kind::unsupported, "several blocks in this region");
  return std::move(blocks.front());
}

std::vector<Statement> top_statements(Source& source) {
  // Aliases of locations follow the module, so all must be known before any operation is read.
  std::vector<Cursor> starts;
  for (Cursor at(source, source.whole()); !at.is_done();) {
    const Cursor start = at;
    if (starts_alias(at)) {
      at.skip();
      at.skip();
      const std::uint32_t first = at.rest().first;
      skip_to_next(at);
      source.aliases[start.peek()] = {first, at.rest().first};
    } else {
      starts.push_back(start);
      if (!read_results(at).empty()) at.expect("=");
      if (!is_operation_name(at, 0)) at.fail_expecting("an operation");
      at.skip();
      skip_to_next(at);
    }
  }
  std::vector<Statement> statements;
  statements.reserve(starts.size());
  for (Cursor& start : starts) statements.push_back(read_statement(start));
  return statements;
}

}  // namespace ironsand::mlir::reading
