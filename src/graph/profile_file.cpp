// Profiles as JSON: {"entries": [{"operator": "AXPY", "size": 2048, "tile_size": 1024}]}.

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "core/fail.hpp"
#include "core/write_file.hpp"
#include "ironsand/graph/profile.hpp"

namespace ironsand {
namespace {

using ProfileJson = nlohmann::ordered_json;

constexpr std::uintmax_t largest_profile_bytes = 16 << 20;
constexpr int deepest_profile_nesting = 16;
constexpr std::size_t most_keys = 256;

/// A parsed file that knows the line of each entry and of each of its keys.
class ProfileDocument {
 public:
  ProfileDocument(std::string path, std::string text)
      : path_(std::move(path)), text_(std::move(text)), stream_(text_) {
    try {
      root = ProfileJson::parse(stream_, [this](int depth, auto event, const ProfileJson& parsed) {
        observe(depth, event, parsed);
        return true;
      });
    } catch (const ProfileJson::exception& error) {
      const std::string_view message = error.what();
      reject(here(), "this profile is not JSON in UTF-8: {}",
             ProfileJson(message.substr(message.find("] ") + 2, 300))
                 .dump(-1, ' ', true, ProfileJson::error_handler_t::replace));
    }
  }

  /// `place` is "entries", "entries[3]" or "entries[3].size".
  Location line_of(const std::string& place) const {
    const auto found = lines_.find(place);
    return Location::at(path_, found != lines_.end() ? found->second : 1);
  }

  ProfileJson root;

 private:
  void observe(int depth, ProfileJson::parse_event_t event, const ProfileJson& parsed) {
    using enum ProfileJson::parse_event_t;
    if (depth > deepest_profile_nesting) {
      reject(here(), "a profile nests at most {} deep", deepest_profile_nesting);
    }
    if (event == object_start) keys_.emplace_back();
    if (event == object_end) keys_.pop_back();
    if (event == key) {
      const auto& name = parsed.get_ref<const std::string&>();
      if (!keys_.back().insert(name).second) reject(here(), "{} is given twice", parsed.dump());
      if (keys_.back().size() > most_keys) reject(here(), "an object has over {} keys", most_keys);
      if (depth == 1) {
        section_ = name;
        items_ = 0;
        lines_[name] = here().line;
      }
      if (depth == 3) lines_[fmt::format("{}[{}].{}", section_, items_ - 1, name)] = here().line;
    } else if (depth == 2 && event != object_end && event != array_end) {
      lines_[fmt::format("{}[{}]", section_, items_++)] = here().line;
    }
  }

  /// The line of the last character that the parser took.
  Location here() {
    const std::streamoff taken = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    for (; counted_ + 1 < taken; ++counted_) line_ += text_[counted_] == '\n';
    return Location::at(path_, line_);
  }

  std::string path_;
  std::string text_;
  std::istringstream stream_;
  std::streamoff counted_ = 0;
  std::uint32_t line_ = 1;
  std::vector<std::set<std::string>> keys_;
  std::string section_;
  int items_ = 0;
  std::map<std::string, std::uint32_t> lines_;
};

std::string read_profile(const std::string& path, Location where) {
  std::error_code problem;
  const std::uintmax_t size = std::filesystem::file_size(path, problem);
  if (problem) reject(where, "cannot read the profile '{}': {}", path, problem.message());
  if (size > largest_profile_bytes) {
    reject(where, "'{}' is too large for a profile: the limit is {} MiB", path,
           largest_profile_bytes >> 20);
  }
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    reject(where, "cannot read the profile '{}': {}", path, std::strerror(errno));
  }
  return text;
}

FieldValue field_from_json(const ProfileJson& value, const std::string& name) {
  if (value.is_null()) return {};
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_integer() && value.get<double>() < 0x1p63) return value.get<std::int64_t>();
  if (value.is_number()) {
    // Some tools write 64 as 64.0. A field for any number takes an integer too.
    const auto real = value.get<double>();
    if (real == std::trunc(real) && std::abs(real) < 0x1p53) return static_cast<std::int64_t>(real);
    return real;
  }
  reject(Location::unknown(), "{} must be one value, not an {}", name, value.type_name());
}

std::string field_to_json(const std::string& name, const FieldValue& value, Location where) {
  return std::visit(
      [&]<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, AccessPattern>) {
          fail(Kind::unsupported, where, "saving the access pattern {} is not built", name);
        } else if constexpr (std::is_same_v<T, std::monostate>) {
          return "null";
        } else if constexpr (std::is_same_v<T, DType>) {
          return ProfileJson(name_of(held)).dump();
        } else {
          std::string text = ProfileJson(held).dump();
          if (text == "null") reject(where, "JSON has no {} for {}", text_of(value), name);
          return text;
        }
      },
      value);
}

void add_entry(Profile& profile, const ProfileDocument& document, const ProfileJson& entry,
               const std::string& place, const std::vector<OperatorClass>& extra) {
  std::string at = place;
  try {
    if (!entry.is_object() || !entry.contains("operator") || !entry["operator"].is_string()) {
      reject(Location::unknown(), "an entry is an object whose \"operator\" is a name");
    }
    at = place + ".operator";
    const auto& name = entry["operator"].get_ref<const std::string&>();
    if (name.find('\0') != std::string::npos) reject(Location::unknown(), "the name holds a NUL");
    const auto own = std::ranges::find(extra, name, &OperatorClass::name);
    const OperatorClass kind = own != extra.end() ? *own : OperatorClass(name.c_str());
    Fields fields;
    for (const auto& [key, value] : entry.items()) {
      if (key == "operator") continue;
      at = fmt::format("{}.{}", place, key);
      fields[key] = field_from_json(value, key);
      kind.draft({{key, fields[key]}});
    }
    at = place;
    profile.add(kind, fields);
  } catch (const Error& error) {
    reject(document.line_of(at), "{}: {}", at, error.diagnostic().message);
  }
}

}  // namespace

Profile Profile::load(const std::string& path, const std::vector<OperatorClass>& extra,
                      Location where) {
  const ProfileDocument document(path, read_profile(path, where));
  if (!document.root.is_object() || !document.root.contains("entries")) {
    reject(document.line_of(""), "a profile is an object with a list of \"entries\"");
  }
  Profile profile;
  for (const auto& [section, items] : document.root.items()) {
    const Location line = document.line_of(section);
    if (section != "entries" && section != "fusions" && section != "packings") {
      reject(line, "a profile has entries, fusions and packings, but no '{}'", section);
    }
    if (!items.is_array()) reject(line, "{} must be a list", section);
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (section == "entries") {
        add_entry(profile, document, items[i], fmt::format("entries[{}]", i), extra);
      } else {
        profile.kept_[section].push_back(items[i].dump());
      }
    }
    if (profile.kept_.contains(section)) {
      report({.kind = Kind::unsupported,
              .where = line,
              .message = section + " are not built, so their steps run one by one",
              .severity = Severity::warning});
    }
  }
  return profile;
}

std::string Profile::text(Location where) const {
  auto sections = kept_;
  auto& lines = sections["entries"];
  for (const Entry& entry : entries_) {
    std::string line = "{\"operator\": " + ProfileJson(entry.kind.name()).dump();
    for (const Fields* fields : {&entry.keys, &entry.tunables}) {
      for (const auto& [name, value] : *fields) {
        line +=
            fmt::format(", {}: {}", ProfileJson(name).dump(), field_to_json(name, value, where));
      }
    }
    lines.push_back(line + "}");
  }
  std::vector<std::string> texts;
  texts.reserve(sections.size());
  for (const auto& [section, items] : sections) {
    texts.push_back(items.empty() ? fmt::format("  \"{}\": []", section)
                                  : fmt::format("  \"{}\": [\n    {}\n  ]", section,
                                                fmt::join(items, ",\n    ")));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(texts, ",\n"));
}

void Profile::save(const std::string& path, Location where) const {
  std::error_code absent;
  if (std::filesystem::is_other(std::filesystem::status(path, absent))) {
    reject(where, "cannot write the profile '{}': it is not a regular file", path);
  }
  write_file(path, [contents = text(where)](std::ostream& file) { file << contents; }, where);
}

}  // namespace ironsand
