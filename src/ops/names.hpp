#pragma once

// An operator's fields, operands and per-call values are lists of named members.
// These helpers find one by its name, and list the names for a message.

#include <string>
#include <string_view>
#include <vector>

namespace ironsand {

/// The field, operand or value of that name, or null.
template <class Named>
Named* find_named(const std::vector<Named*>& items, std::string_view name) {
  for (Named* item : items) {
    if (item->name() == name) return item;
  }
  return nullptr;
}

/// "a, b, y", or "none".
template <class Named>
std::string names_of(const std::vector<Named*>& items) {
  std::string text;
  for (const Named* item : items) text += (text.empty() ? "" : ", ") + item->name();
  return text.empty() ? "none" : text;
}

}  // namespace ironsand
