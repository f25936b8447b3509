#include "toolchain/commands/commands.hpp"

int main(int count, char** words) {
  return ironsand::toolchain::run_command({words + 1, words + count});
}
