#include "kernels/user/replacements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "os/shared_library.hpp"

namespace ironsand::user_kernels {
namespace {

bool is_among(std::string_view symbol, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, symbol) != 0;
}

/// What a call of that function means, if the kernel cannot go on after it.
std::string fatal_meaning(std::string_view symbol) {
  if (is_among(symbol, {"exit", "_exit", "_Exit", "quick_exit", "pthread_exit", "thrd_exit", "err",
                        "errx", "verr", "verrx"})) {
    return fmt::format("it called {}, which would end the program", symbol);
  }
  if (is_among(symbol, {"raise", "kill", "killpg", "tgkill", "pthread_kill", "sigqueue", "alarm",
                        "ualarm", "setitimer"})) {
    return fmt::format("it called {}, and a core has no signals", symbol);
  }
  if (is_among(symbol, {"fork", "vfork", "daemon", "execl", "execle", "execlp", "execv", "execve",
                        "execvp", "execvpe", "fexecve"})) {
    return fmt::format("it called {}, and a core has no processes", symbol);
  }
  const std::string name = os::demangled(std::string(symbol));
  if (name == "std::terminate()") return "it called std::terminate";
  constexpr std::string_view thrower = "std::__throw_";
  if (!name.starts_with(thrower)) return "";
  std::string exception = name.substr(thrower.size(), name.find('(') - thrower.size());
  if (exception.ends_with("_fmt")) exception.resize(exception.size() - 4);
  return fmt::format("it threw std::{}, and a core has no exceptions", exception);
}

/// The function of heap.cpp that stands for the symbol, or null.
const char* heap_function(std::string_view symbol) {
  if (symbol.starts_with("_Zn")) {
    return symbol.find("align_val_t") != symbol.npos ? "take_aligned" : "take";
  }
  if (symbol.starts_with("_Zdl") || symbol.starts_with("_Zda") || symbol == "free") {
    return "give_back";
  }
  if (symbol == "malloc") return "take";
  if (symbol == "calloc") return "take_zeroed";
  return symbol == "realloc" ? "resize" : nullptr;
}

/// Whether the host's libraries might free what the kernel allocated, or use it on another thread.
bool shares_the_heap(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) {
    return is_among(symbol,
                    {"pthread_create", "getline", "getdelim", "__getdelim", "reallocarray"});
  }
  return heap_function(symbol) == nullptr && fatal_meaning(symbol).empty() &&
         !symbol.starts_with("_ZNSt8ios_base4Init") && symbol != "_ZSt7nothrow";
}

/// Integers and pointers are passed alike, so one prototype suits every function here.
std::string definition(std::string_view symbol, std::string_view body) {
  return fmt::format(
      "__attribute__((visibility(\"hidden\"))) void* own_{0}(size_t, size_t, size_t) "
      "asm(\"{0}\");\n"
      "void* own_{0}(size_t a, size_t b, size_t c) {{ {1} }}\n",
      symbol, body);
}

}  // namespace

std::string replacement_source(const std::vector<std::string_view>& undefined) {
  const bool has_own_heap = std::ranges::any_of(undefined, heap_function) &&
                            std::ranges::none_of(undefined, shares_the_heap);
  std::string source = has_own_heap ? "#include \"aie_api/toolchain/heap.cpp\"\n" : "";
  for (const std::string_view symbol : undefined) {
    if (const std::string meaning = fatal_meaning(symbol); !meaning.empty()) {
      source += definition(
          symbol, fmt::format("ironsand_core->misuse = \"{}\"; __builtin_trap();", meaning));
    } else if (symbol == "__cxa_thread_atexit") {
      // Like a static's, the destructor of a thread's variable never runs.
      source += definition(symbol, "return nullptr;");
    } else if (const char* function = heap_function(symbol); function != nullptr && has_own_heap) {
      source +=
          definition(symbol, fmt::format("return heap::{}(\"{}\", a, b, c);", function, symbol));
    }
  }
  return source;
}

}  // namespace ironsand::user_kernels
