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

OperatorClass class_from_json(const ProfileJson& entry, const std::vector<OperatorClass>& extra) {
  const auto& name = entry["operator"].get_ref<const std::string&>();
  if (name.find('\0') != std::string::npos) reject(Location::unknown(), "the name holds a NUL");
  const auto own = std::ranges::find(extra, name, &OperatorClass::name);
  return own != extra.end() ? *own : OperatorClass(name.c_str());
}

void require_json(bool holds, std::string_view rule) {
  if (!holds) reject(Location::unknown(), "{}", rule);
}

bool names_operator(const ProfileJson& entry) {
  return entry.is_object() && entry.contains("operator") && entry["operator"].is_string();
}

/// The list under `key`, which may be left out.
ProfileJson list_in(const ProfileJson& object, const std::string& key) {
  if (!object.contains(key)) return ProfileJson::array();
  require_json(object[key].is_array(), key + " must be a list");
  return object[key];
}

std::vector<Profile::Entry> members_from_json(const ProfileJson& list,
                                              const std::vector<OperatorClass>& extra) {
  std::vector<Profile::Entry> members;
  for (const ProfileJson& item : list) {
    require_json(names_operator(item), "a step is an object whose \"operator\" is a name");
    Profile::Entry& member = members.emplace_back(Profile::Entry{class_from_json(item, extra)});
    for (const auto& [key, value] : item.items()) {
      if (key == "tunables") {
        require_json(value.is_object(), "tunables must be an object");
        for (const auto& [name, own] : value.items()) {
          member.tunables[name] = field_from_json(own, name);
        }
      } else if (key != "operator") {
        member.keys[key] = field_from_json(value, key);
      }
    }
  }
  return members;
}

std::vector<Edge> edges_from_json(const ProfileJson& list) {
  std::vector<Edge> edges;
  for (const ProfileJson& edge : list) {
    require_json(edge.is_array() && edge.size() == 4 && edge[0].is_number_unsigned() &&
                     edge[1].is_string() && edge[2].is_number_unsigned() && edge[3].is_string(),
                 "an edge is [producer, output, consumer, input]");
    edges.push_back({edge[0].get<std::size_t>(), edge[1].get<std::string>(),
                     edge[2].get<std::size_t>(), edge[3].get<std::string>()});
  }
  return edges;
}

std::vector<InputTypes> versions_from_json(const ProfileJson& item) {
  constexpr std::string_view rule = "a version gives each input as [shape, dtype]";
  std::vector<InputTypes> versions;
  for (const ProfileJson& version : list_in(item, "versions")) {
    require_json(version.is_object(), rule);
    InputTypes& types = versions.emplace_back();
    for (const auto& [name, type] : version.items()) {
      require_json(type.is_array() && type.size() == 2 && type[0].is_array() && type[1].is_string(),
                   rule);
      const auto dtype = dtype_named(type[1].get<std::string>());
      require_json(dtype && std::ranges::all_of(type[0], &ProfileJson::is_number_unsigned), rule);
      types[name] = {*dtype, type[0].get<Shape>()};
    }
  }
  require_json(!versions.empty() || !item.contains("versions"), "versions must not be empty");
  return versions;
}

void require_keys(const ProfileJson& item, const std::set<std::string>& known) {
  require_json(item.is_object(), "it must be an object");
  for (const auto& [key, value] : item.items()) {
    require_json(known.contains(key), fmt::format("it has the unknown key '{}'", key));
  }
}

/// `"size": 64, "tile_size": 32`.
std::string fields_to_json(const Fields& fields, Location where) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : fields) {
    pairs.push_back(ProfileJson(name).dump() + ": " + field_to_json(name, value, where));
  }
  return fmt::to_string(fmt::join(pairs, ", "));
}

/// A member of a fusion or a packing has its tunables in an object of their own.
std::string entry_to_json(const Profile::Entry& entry, bool is_member, Location where) {
  std::string text = "{\"operator\": " + ProfileJson(entry.kind.name()).dump();
  if (!entry.keys.empty()) text += ", " + fields_to_json(entry.keys, where);
  if (entry.tunables.empty()) return text + "}";
  const std::string tunables = fields_to_json(entry.tunables, where);
  return text + (is_member ? ", \"tunables\": {" + tunables + "}}" : ", " + tunables + "}");
}

std::string members_to_json(const std::vector<Profile::Entry>& members, Location where) {
  std::vector<std::string> texts;
  texts.reserve(members.size());
  for (const Profile::Entry& member : members) texts.push_back(entry_to_json(member, true, where));
  return fmt::format("[\n      {}]", fmt::join(texts, ",\n      "));
}

/// `"versions": [...], `, or nothing.
std::string versions_to_json(const std::vector<InputTypes>& versions) {
  ProfileJson list = ProfileJson::array();
  for (const InputTypes& version : versions) {
    ProfileJson& types = list.emplace_back(ProfileJson::object());
    for (const auto& [name, type] : version) {
      types[name] = ProfileJson::array({ProfileJson(type.shape), name_of(type.dtype)});
    }
  }
  return versions.empty() ? "" : "\"versions\": " + list.dump() + ", ";
}

void add_entry(Profile& profile, const ProfileDocument& document, const ProfileJson& entry,
               const std::string& place, const std::vector<OperatorClass>& extra) {
  std::string at = place;
  try {
    require_json(names_operator(entry), "an entry is an object whose \"operator\" is a name");
    at = place + ".operator";
    const OperatorClass kind = class_from_json(entry, extra);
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
      const std::string place = fmt::format("{}[{}]", section, i);
      const ProfileJson& item = items[i];
      if (section == "entries") {
        add_entry(profile, document, item, place, extra);
        continue;
      }
      const Location at = document.line_of(place);
      try {
        if (section == "fusions") {
          require_keys(item, {"kind", "steps", "edges", "versions"});
          require_json(item.contains("kind") && item["kind"].is_string(), "it needs a \"kind\"");
          profile.add_fusion(fusion_kind_named(item["kind"].get<std::string>()),
                             members_from_json(list_in(item, "steps"), extra),
                             edges_from_json(list_in(item, "edges")), versions_from_json(item), at);
          profile.fusions_.back().is_from_file = true;
        } else {
          require_keys(item, {"members", "versions"});
          profile.add_packing(members_from_json(list_in(item, "members"), extra),
                              versions_from_json(item), at);
          profile.packings_.back().is_from_file = true;
        }
      } catch (const Error& error) {
        // The steps run right without it, and files have long been able to hold anything here.
        profile.kept_[section].push_back(item.dump());
        report({.kind = Kind::invalid,
                .where = at,
                .message = fmt::format("{} has no effect: {}", place, error.diagnostic().message),
                .severity = Severity::warning});
      }
    }
  }
  return profile;
}

std::string Profile::text(Location where) const {
  auto sections = kept_;
  auto& lines = sections["entries"];
  for (const Entry& entry : entries_) lines.push_back(entry_to_json(entry, false, where));
  for (const FusionEntry& fusion : fusions_) {
    ProfileJson edges = ProfileJson::array();
    for (const auto& [producer, output, consumer, input] : fusion.edges) {
      edges.push_back(ProfileJson::array({producer, output, consumer, input}));
    }
    sections["fusions"].push_back(fmt::format(
        R"({{"kind": "{}", {}"edges": {}, "steps": {}}})", name_of(fusion.kind),
        versions_to_json(fusion.versions), edges.dump(), members_to_json(fusion.steps, where)));
  }
  for (const PackingEntry& packing : packings_) {
    sections["packings"].push_back(fmt::format(R"({{{}"members": {}}})",
                                               versions_to_json(packing.versions),
                                               members_to_json(packing.members, where)));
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
