#include <mutex>
#include <utility>

#include "core/fail.hpp"
#include "ironsand/ops/operator.hpp"

namespace ironsand {
namespace {

struct Catalog {
  std::mutex mutex;
  std::map<std::string, OperatorClass, std::less<>> classes;
};

// Never destroyed: a class may hold objects of an interpreter that has ended by then.
Catalog& the_catalog() {
  static auto& instance = *new Catalog;
  return instance;
}

}  // namespace

struct OperatorClass::Node {
  std::string name;
  Factory factory;
  std::string summary;
  std::optional<OperatorClass> base;
};

OperatorClass::OperatorClass(const char* name, Location where) {
  const auto found = find_in_catalog(name);
  if (!found) {
    std::vector<std::string> names;
    for (const OperatorClass& kind : catalog()) names.push_back(kind.name());
    reject<KeyError>(where, "there is no operator '{}'; the catalog has {}", name,
                     fmt::join(names, ", "));
  }
  node_ = found->node_;
}

OperatorClass::OperatorClass(std::string name, Factory factory, std::string summary,
                             const std::optional<OperatorClass>& base)
    : node_(std::make_shared<const Node>(
          Node{std::move(name), std::move(factory), std::move(summary), base})) {}

const std::string& OperatorClass::name() const { return node_->name; }
const std::string& OperatorClass::summary() const { return node_->summary; }

bool OperatorClass::is_a(const OperatorClass& other) const {
  return *this == other || (node_->base && node_->base->is_a(other));
}

std::unique_ptr<OperatorDefinition> OperatorClass::draft(const Fields& given,
                                                         Location where) const {
  std::unique_ptr<OperatorDefinition> definition = node_->factory();
  definition->name_ = name();
  definition->where_ = where;
  definition->give(given);
  return definition;
}

std::vector<OperatorClass> catalog() {
  const std::lock_guard guard(the_catalog().mutex);
  std::vector<OperatorClass> classes;
  for (const auto& [name, kind] : the_catalog().classes) classes.push_back(kind);
  return classes;
}

std::optional<OperatorClass> find_in_catalog(std::string_view name) {
  const std::lock_guard guard(the_catalog().mutex);
  const auto found = the_catalog().classes.find(name);
  return found != the_catalog().classes.end() ? std::optional(found->second) : std::nullopt;
}

OperatorClass add_to_catalog(const OperatorClass& kind, Location where) {
  const std::lock_guard guard(the_catalog().mutex);
  if (the_catalog().classes.emplace(kind.name(), kind).first->second != kind) {
    reject(where, "the catalog already has an operator '{}'", kind.name());
  }
  return kind;
}

}  // namespace ironsand
