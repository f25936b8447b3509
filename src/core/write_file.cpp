#include "core/write_file.hpp"

#include <cerrno>
#include <fstream>

#include "core/fail.hpp"
#include "os/process.hpp"

namespace ironsand {

void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& print,
                Location where) {
  namespace fs = std::filesystem;
  std::error_code error;
  // A pipe or a device must be written to, and a link must go on pointing where it did.
  const bool is_special = fs::is_other(fs::status(path, error));
  const fs::path target = fs::is_regular_file(path, error) ? fs::canonical(path, error) : path;
  struct Partial {
    ~Partial() {
      std::error_code ignored;
      fs::remove(path, ignored);
    }
    fs::path path;
  } const partial{fmt::format("{}.{}.part", target.string(), os::thread_id())};

  std::ofstream file(is_special ? path : partial.path, std::ios::binary);
  if (file) {
    if (const auto old = fs::status(target, error); fs::is_regular_file(old))
      fs::permissions(partial.path, old.permissions(), error);
    print(file);
    file.close();
  }
  error.assign(file ? 0 : errno, std::generic_category());
  if (file && !is_special) fs::rename(partial.path, target, error);
  if (!file || error) reject(where, "cannot write {}: {}", path.string(), error.message());
}

}  // namespace ironsand
