#include "runtime/instructions.hpp"

#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "core/write_file.hpp"
#include "design/design_bytes.hpp"
#include "runtime/transaction.hpp"

namespace ironsand {
namespace {

using PartKind = transaction::Part::Kind;

static_assert(first_scalar_word == transaction::header_words + transaction::private_header_words);

std::uint32_t count_scalars(const Design& design) {
  return static_cast<std::uint32_t>(std::ranges::count_if(design.parameters(), &Type::is_scalar));
}

/// Spaces fill the last word.
Words words_of(std::string bytes) {
  bytes.resize(round_up(std::ssize(bytes), 4), ' ');
  Words words(bytes.size() / 4);
  std::ranges::copy(bytes, reinterpret_cast<char*>(words.data()));
  return words;
}

Words private_operation(PartKind kind, std::uint32_t count, const Words& rest) {
  Words words = {transaction::private_opcode | static_cast<std::uint32_t>(kind) << 8,
                 static_cast<std::uint32_t>(4 * (transaction::private_header_words + rest.size())),
                 count};
  words.insert(words.end(), rest.begin(), rest.end());
  return words;
}

Words design_operation(PartKind kind, const Design& design, std::uint32_t scalars = 0) {
  const std::string zeros(scalars * sizeof(std::int64_t), '\0');
  return private_operation(kind, scalars, words_of(zeros + design_bytes(design)));
}

Words transaction_of(const Design& design, std::initializer_list<Words> operations) {
  Words rest;
  for (const Words& operation : operations)
    rest.insert(rest.end(), operation.begin(), operation.end());
  Words words = transaction::header_for(design.device(),
                                        static_cast<std::uint32_t>(operations.size()), rest.size());
  words.insert(words.end(), rest.begin(), rest.end());
  return words;
}

}  // namespace

Words sequence_instructions(const Design& design) {
  return transaction_of(design, {design_operation(PartKind::sequence, design)});
}

Words instructions_with_scalars(const Design& design) {
  return transaction_of(
      design, {design_operation(PartKind::sequence_with_scalars, design, count_scalars(design))});
}

Words load_instructions(const Design& design) {
  return transaction_of(design, {design_operation(PartKind::load, design)});
}

Words load_and_run_instructions(const Design& design) {
  return transaction_of(design, {design_operation(PartKind::load, design),
                                 design_operation(PartKind::sequence, design)});
}

ControlPacketFiles control_packet_files(const Design& design) {
  const auto buffer = static_cast<std::uint32_t>(design.parameters().size());
  return {load_instructions(design),
          transaction_of(design, {private_operation(PartKind::run_buffer, buffer, {}),
                                  design_operation(PartKind::sequence, design)})};
}

void write_words(std::span<const std::uint32_t> words, const std::filesystem::path& path,
                 Location where) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  write_file(path, [&](std::ostream& file) { file << bytes; }, where);
}

Words read_instructions(const std::filesystem::path& path, Location where) {
  std::string bytes = read_built_file(path, where);
  if (bytes.starts_with("ironsand-") || bytes.starts_with("\177ELF") ||
      bytes.starts_with("xclbin")) {
    const Artifact artifact = parse_artifact(bytes, path.string(), where);
    if (artifact.kernels.size() > 1)
      reject(where, "{} has several kernels, and is no instruction file", path.string());
    return artifact.kernels.empty() ? artifact.instructions
                                    : sequence_instructions(artifact.kernels.front().design);
  }
  // A last word that is cut short does not count.
  bytes.resize(bytes.size() / 4 * 4);
  Words words = words_of(std::move(bytes));
  transaction::split(words, path.string(), where);
  return words;
}

}  // namespace ironsand
