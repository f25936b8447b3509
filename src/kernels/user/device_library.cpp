#include "kernels/user/device_library.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "os/shared_library.hpp"

namespace ironsand::user_kernels {
namespace {

// Each list has a space on both sides of every name.
constexpr std::string_view maths_names =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fdim"
    " floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2"
    " logb lrint lround modf nearbyint nextafter pow remainder remquo rint round roundeven scalbn"
    " sin sincos sinh sqrt tan tanh tgamma trunc ";

constexpr std::string_view device_names =
    " abs bcmp bcopy bzero div fabs fabsf fabsl imaxabs isalnum isalpha isascii isblank iscntrl"
    " isdigit isgraph islower isprint ispunct isspace isupper isxdigit labs ldiv llabs lldiv "
    "memccpy"
    " memchr memcmp memcpy memmove mempcpy memrchr memset stpcpy stpncpy strcasecmp strcat strchr"
    " strcmp strcpy strcspn strlcat strlcpy strlen strncasecmp strncat strncmp strncpy strnlen"
    " strpbrk strrchr strspn strstr strtok strtok_r toascii tolower toupper ";

/// These serve debugging on the host, and `aie_api` calls them itself.
constexpr std::string_view debugging_names =
    " abort fflush printf putc putchar puts snprintf stdout ";

bool is_listed(std::string_view list, std::string_view name) {
  return list.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

bool is_heap(std::string_view symbol) {
  return symbol.starts_with("_Zn") || symbol.starts_with("_Zd") ||
         is_listed(" malloc calloc realloc free aligned_alloc posix_memalign strdup ", symbol);
}

}  // namespace

bool is_missing_maths(std::string_view symbol) {
  const bool has_width = symbol.ends_with('f') || symbol.ends_with('l');
  return is_listed(maths_names, symbol) ||
         (has_width && is_listed(maths_names, symbol.substr(0, symbol.size() - 1)));
}

bool is_missing_otherwise(std::string_view symbol) {
  if (symbol.starts_with("__isoc")) return true;  // These are glibc's `scanf` and `strtol`.
  // The device's C++ library aborts where the host's throws, and every library starts up somehow.
  const bool is_hosts_own = (symbol.starts_with('_') && !symbol.starts_with("_Z")) ||
                            symbol.find("ironsand") != std::string_view::npos ||
                            symbol.find("__throw_") != std::string_view::npos ||
                            symbol.find("__glibcxx_assert") != std::string_view::npos ||
                            symbol.starts_with("_ZNSt8ios_base4Init");
  return !is_hosts_own && !is_missing_maths(symbol) && !is_listed(device_names, symbol) &&
         !is_listed(debugging_names, symbol);
}

Finding missing_calls(SourceLine where, const std::vector<std::string>& symbols) {
  std::set<std::string> names;
  for (const std::string& symbol : symbols) {
    const std::string name = os::demangled(symbol);
    names.insert(fmt::format("'{}'", name.substr(0, name.find('('))));
  }
  const char* cure =
      std::ranges::any_of(symbols, is_missing_maths)
          ? "a core's maths library has only fabs; use the vector functions of aie_api, a table or "
            "a polynomial"
      : std::ranges::any_of(symbols, is_heap)
          ? "a core has no heap; use a static array, or pass a Buffer"
          : "a core has no files and no operating system, and little more of the C library than "
            "<string.h> and <ctype.h>";
  return {std::move(where),
          fmt::format("would not link for the device: it uses {}, which a core's libraries lack",
                      fmt::join(names, ", ")),
          cure};
}

}  // namespace ironsand::user_kernels
