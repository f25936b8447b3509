#include "ironsand/lm/checkpoint.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <set>

#include "core/allocate.hpp"
#include "lm/files.hpp"
#include "os/memory.hpp"

namespace ironsand::lm {
namespace {

constexpr std::int64_t length_bytes = 8;
constexpr std::size_t max_rank = 8;

/// What a header says of one tensor.
struct Entry {
  std::string name;
  Type type;
  std::int64_t begin, end;
  /// For 8-bit floats, which `type` calls uint8, the bits of the exponent. Otherwise 0.
  int exponent_bits;
};

int float8_exponent_bits(const Json& dtype) {
  return dtype == "F8_E4M3" ? 4 : dtype == "F8_E5M2" ? 5 : 0;
}

/// The value of an 8-bit float. E5M2 has infinities, and E4M3 has only one NaN of each sign.
float float8_value(int byte, int exponent_bits) {
  const int mantissa_bits = 7 - exponent_bits, bias = (1 << (exponent_bits - 1)) - 1;
  const int exponent = (byte & 0x7f) >> mantissa_bits, mantissa = byte & ((1 << mantissa_bits) - 1);
  const int significand = exponent == 0 ? mantissa : mantissa + (1 << mantissa_bits);
  float size =
      std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - bias - mantissa_bits);
  if ((byte & 0x7f) == 0x7f || (exponent_bits == 5 && exponent == 31)) {
    size = mantissa == 0 ? std::numeric_limits<float>::infinity()
                         : std::numeric_limits<float>::quiet_NaN();
  }
  return byte < 0x80 ? size : -size;
}

/// bfloat16 holds every 8-bit float exactly.
Tensor widened(const Tensor& bytes, int exponent_bits) {
  std::array<bf16, 256> table;
  for (int byte = 0; byte < 256; ++byte) table[byte] = bf16(float8_value(byte, exponent_bits));
  Tensor wide = Tensor::zeros({DType::bf16, bytes.shape()});
  std::ranges::transform(bytes.values<std::uint8_t>(), wide.values<bf16>().begin(),
                         [&](std::uint8_t byte) { return table[byte]; });
  return wide;
}

DType stored_dtype(const File& file, const std::string& name, const Json& given) {
  constexpr std::pair<const char*, DType> known[] = {
      {"BF16", DType::bf16}, {"F16", DType::f16}, {"F32", DType::f32}, {"F64", DType::f64},
      {"I8", DType::i8},     {"I16", DType::i16}, {"I32", DType::i32}, {"I64", DType::i64},
      {"U8", DType::u8},     {"U16", DType::u16}, {"U32", DType::u32}, {"U64", DType::u64},
      {"BOOL", DType::i1}};
  if (float8_exponent_bits(given) != 0) return DType::u8;
  for (const auto& [text, dtype] : known) {
    if (given == text) return dtype;
  }
  file.refuse("{} has dtype {}, which is not one that can be read", quoted_name(name),
              quoted_name(given.is_string() ? given.get<std::string>() : given.dump()));
}

Entry read_entry(const File& file, const std::string& name, const Json& fields) {
  const auto field = [&](const char* key) -> const Json& {
    if (!fields.is_object() || !fields.contains(key)) {
      file.refuse("{} has no {}", quoted_name(name), key);
    }
    return fields[key];
  };
  const auto sizes = [&](const char* key, std::size_t fewest, std::size_t most) {
    const Json& list = field(key);
    const auto is_size = [](const Json& item) {
      return item.is_number_unsigned() && item.get<std::uint64_t>() <= max_elements;
    };
    if (!list.is_array() || list.size() < fewest || list.size() > most ||
        !std::all_of(list.begin(), list.end(), is_size)) {
      file.refuse("the {} of {} must be a list of {} to {} sizes", key, quoted_name(name), fewest,
                  most);
    }
    return list.get<Shape>();
  };
  const Type type{stored_dtype(file, name, field("dtype")), sizes("shape", 0, max_rank)};
  const Shape offsets = sizes("data_offsets", 2, 2);
  // In floating point, where a lying shape cannot overflow. A zero must not hide the other extents.
  auto bytes = static_cast<double>(size_of(type.dtype));
  for (const std::int64_t extent : type.shape) bytes *= std::max(static_cast<double>(extent), 1.0);
  if (bytes > max_elements || type.bytes() != offsets[1] - offsets[0]) {
    file.refuse("{} is {}, which does not take the bytes from {} to {}", quoted_name(name),
                type.text(), offsets[0], offsets[1]);
  }
  return {name, type, offsets[0], offsets[1], float8_exponent_bits(field("dtype"))};
}

void require_exact_cover(const File& file, const std::vector<Entry>& entries, std::int64_t bytes) {
  std::int64_t covered = 0;
  for (const Entry& entry : entries) {
    if (entry.end > bytes) {
      file.refuse("{} ends at byte {} of the data, which has {}; is the file cut short?",
                  quoted_name(entry.name), entry.end, bytes);
    }
    if (entry.begin != covered) {
      file.refuse("{} starts at byte {}, and the tensor before it ends at {}",
                  quoted_name(entry.name), entry.begin, covered);
    }
    covered = entry.end;
  }
  if (covered != bytes) file.refuse("no tensor has its last {}", counted(bytes - covered, "byte"));
}

Tensor tensor_at(const Tensor& bytes, std::int64_t offset, const Type& type) {
  if (offset % size_of(type.dtype) == 0) return bytes.view(offset, type);
  Tensor aligned = Tensor::zeros(type);
  std::memcpy(aligned.data(), bytes.data() + offset, type.bytes());
  return aligned;
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& path, Location where) {
  std::error_code unknown;
  std::filesystem::path chosen = path;
  if (is_directory(path, unknown)) {
    chosen = path / "model.safetensors";
    const std::filesystem::path index = path / "model.safetensors.index.json";
    if (!exists(chosen, unknown) && exists(index, unknown)) chosen = index;
    for (const char* pickled : {"pytorch_model.bin", "pytorch_model.bin.index.json"}) {
      if (exists(chosen, unknown) || !exists(path / pickled, unknown)) continue;
      fail(Kind::unsupported, where,
           "{}: reading PyTorch's own files is not built; use safetensors",
           (path / pickled).string());
    }
  }
  if (chosen.extension() == ".json") {
    add_shards(chosen, where);
  } else {
    add_file(chosen, where);
  }
}

void Checkpoint::add_file(const std::filesystem::path& path, Location where) {
  const File file{path, where};
  const Tensor bytes = file.map();
  const std::string_view text = text_in(bytes);
  if (text.starts_with("PK\3\4")) {
    fail(Kind::unsupported, where, "{}: reading PyTorch's zip files is not built; use safetensors",
         path.string());
  }
  if (text.starts_with("version https://git-lfs")) file.refuse("it is only a Git LFS pointer");
  if (bytes.bytes() < length_bytes) file.refuse("it is too short to be a safetensors file");
  std::uint64_t length = 0;
  std::memcpy(&length, text.data(), length_bytes);
  if (length > text.size() - length_bytes) {
    file.refuse("its header claims {} bytes, and the file has {}", length, text.size());
  }

  const Json header = file.parse(text.substr(length_bytes, length));
  std::vector<Entry> entries;
  for (const auto& [name, fields] : header.items()) {
    if (name != "__metadata__") entries.push_back(read_entry(file, name, fields));
  }
  std::ranges::stable_sort(entries, {},
                           [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  const auto start = static_cast<std::int64_t>(length_bytes + length);
  require_exact_cover(file, entries, bytes.bytes() - start);
  for (const auto& [name, type, begin, end, exponent_bits] : entries) {
    const Tensor stored = tensor_at(bytes, start + begin, type);
    const Tensor tensor = exponent_bits != 0 ? widened(stored, exponent_bits) : stored;
    if (!tensors_.emplace(name, tensor).second) {
      file.refuse("{} is in another shard too", quoted_name(name));
    }
    names_.push_back(name);
  }
}

void Checkpoint::add_shards(const std::filesystem::path& index, Location where) {
  const File file{index, where};
  const Json map = file.json().value("weight_map", Json());
  if (!map.is_object()) file.refuse("it has no weight_map");
  std::map<std::string, std::set<std::string>> shards;
  for (const auto& [name, shard] : map.items()) {
    const std::string text = shard.is_string() ? shard.get<std::string>() : "";
    if (text.empty() || text.find_first_of(std::string_view("/\\\0", 3)) != std::string::npos) {
      file.refuse("the shard of {} must be the name of a file beside it", quoted_name(name));
    }
    shards[text].insert(name);
  }
  for (auto& [shard, listed] : shards) {
    const std::size_t first = names_.size();
    add_file(index.parent_path() / shard, where);
    for (const std::string& name : std::span(names_).subspan(first)) {
      if (listed.erase(name) == 0) {
        file.refuse("it does not list {} in {}", quoted_name(name), quoted_name(shard));
      }
    }
    if (!listed.empty()) {
      file.refuse("{} is not in {}", quoted_name(*listed.begin()), quoted_name(shard));
    }
  }
}

std::uint64_t Checkpoint::fingerprint() const {
  constexpr std::size_t sample = 256;
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const auto& [name, tensor] : tensors_) {
    const std::string_view values = text_in(tensor);
    const std::size_t taken = std::min(values.size(), sample);
    for (const char byte :
         fmt::format("{} {} {}{}", name, tensor.type().text(), values.substr(0, taken),
                     values.substr(values.size() - taken))) {
      hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  }
  return hash;
}

void Checkpoint::release(const Tensor& part) const {
  const auto holds = [&](const auto& entry) {
    const Tensor& whole = entry.second;
    return std::less_equal()(whole.data(), part.data()) &&
           std::less_equal()(part.data() + part.bytes(), whole.data() + whole.bytes());
  };
  if (std::ranges::none_of(tensors_, holds)) return;
  os::page_out({part.data(), static_cast<std::size_t>(part.bytes())});
}

}  // namespace ironsand::lm
