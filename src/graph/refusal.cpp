#include "graph/refusal.hpp"

#include "core/fail.hpp"

namespace ironsand {

std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == Kind::invalid) return error.diagnostic().message;
    return fmt::format("{} [{}]", error.diagnostic().message, name_of(error.kind()));
  } catch (const ForeignRefusal& refusal) {
    return refusal.reason;
  }
  return {};
}

}  // namespace ironsand
