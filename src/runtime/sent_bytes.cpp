#include "runtime/sent_bytes.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/fail.hpp"
#include "design/conversion.hpp"
#include "design/ir.hpp"

namespace ironsand {
namespace {

constexpr std::int64_t flushed_line_bytes = 64;

/// Where the sequence first sends from its parameter at `position`, if it does.
std::optional<Location> first_read_of(const ir::Design& design, int position) {
  std::optional<Location> found;
  ir::walk(design.sequence.block, [&](const ir::Op& op) {
    const auto* task = op.as<ir::ConfigureTask>();
    if (task == nullptr || found) return;
    const ir::TaskTarget& target = task->target;
    const bool sends = target.channel ? target.channel->direction == Direction::send
                                      : design.ends[target.end].is_producer;
    for (const ir::Descriptor& descriptor : task->chain.descriptors) {
      if (sends && descriptor.host == position) found = op.where;
    }
  });
  return found;
}

}  // namespace

SentBytes::SentBytes(Tensor allocation)
    : host_(std::move(allocation)),
      sent_(host_.clone()),
      is_marked_((host_.bytes() + flushed_line_bytes - 1) / flushed_line_bytes) {}

std::pair<std::int64_t, std::int64_t> SentBytes::lines_of(std::int64_t offset,
                                                          std::int64_t bytes) const {
  const auto line_at = [&](std::int64_t byte) {
    return std::clamp<std::int64_t>(byte / flushed_line_bytes, 0, std::ssize(is_marked_));
  };
  return {line_at(offset), line_at(offset + bytes + flushed_line_bytes - 1)};
}

void SentBytes::mark_written(std::int64_t offset, std::int64_t bytes) {
  const auto [first, end] = lines_of(offset, bytes);
  std::fill(is_marked_.begin() + first, is_marked_.begin() + end, true);
}

void SentBytes::send_marked(std::int64_t offset, std::int64_t bytes) {
  const auto [first, end] = lines_of(offset, bytes);
  for (std::int64_t line = first; line < end; ++line) {
    if (!is_marked_[line]) continue;
    is_marked_[line] = false;
    const std::int64_t start = line * flushed_line_bytes;
    std::copy_n(host_.data() + start, std::min(flushed_line_bytes, host_.bytes() - start),
                sent_.data() + start);
  }
}

void SentBytes::send(std::int64_t offset, std::int64_t bytes) {
  const auto [first, end] = lines_of(offset, bytes);
  const std::int64_t start = std::min(first * flushed_line_bytes, host_.bytes());
  const std::int64_t stop = std::min(end * flushed_line_bytes, host_.bytes());
  std::copy(host_.data() + start, host_.data() + stop, sent_.data() + start);
}

std::vector<std::pair<std::int64_t, std::int64_t>> SentBytes::unsent(std::int64_t offset,
                                                                     std::int64_t bytes) const {
  std::vector<std::pair<std::int64_t, std::int64_t>> found;
  const std::byte* now = host_.data();
  const std::byte* sent = sent_.data();
  if (bytes <= 0 || std::memcmp(now + offset, sent + offset, bytes) == 0) return found;
  const auto [first, last] = lines_of(offset, bytes);
  for (std::int64_t line = first; line < last; ++line) {
    std::int64_t begin = std::max(offset, line * flushed_line_bytes);
    std::int64_t end = std::min(offset + bytes, (line + 1) * flushed_line_bytes);
    if (std::memcmp(now + begin, sent + begin, end - begin) == 0) continue;
    while (begin < end && now[begin] == sent[begin]) ++begin;
    while (begin < end && now[end - 1] == sent[end - 1]) --end;
    if (!found.empty() && found.back().second > (line - 1) * flushed_line_bytes) {
      found.back().second = end;
    } else {
      found.emplace_back(begin, end);
    }
  }
  return found;
}

void SentBytes::check(const Design& design, int position, const Tensor& argument,
                      Location where) const {
  const std::int64_t offset = argument.data() - host_.data();
  // A program may have given its tensor another array, of which nothing is known.
  if (offset < 0 || offset > host_.bytes() - argument.bytes()) return;
  const std::byte* begin = argument.data();
  const std::byte* end = begin + argument.bytes();
  const std::byte* unsent = std::mismatch(begin, end, sent_.data() + offset).first;
  const auto read = unsent == end ? std::nullopt : first_read_of(design.ir(), position);
  if (!read) return;
  warn_unless_strict(
      {Kind::race,
       where,
       fmt::format("the host changed element {} of argument {} and never sent it, so a device can "
                   "read the earlier value",
                   (unsent - begin) / size_of(argument.dtype()), position + 1),
       {{*read, "the design reads the argument here"},
        {where,
         "a write through numpy(), data or a slice is not recorded; write `tensor[...] = values`, "
         "or inside `with tensor.mutate() as array:`"}}});
}

}  // namespace ironsand
