#include "os/environment.hpp"

#include <cstdlib>

namespace ironsand::os {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace ironsand::os
