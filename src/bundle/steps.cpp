#include "bundle/steps.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/user/files.hpp"

namespace ironsand::bundle {
namespace {

std::string_view bytes_in(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.data()), static_cast<std::size_t>(tensor.bytes())};
}

}  // namespace

void Steps::begin(std::string_view title) {
  std::string line = fmt::format("\nstep {}: {}", ++step_count_, title);
  std::replace_if(line.begin() + 1, line.end(), [](unsigned char c) { return c < ' '; }, ' ');
  last_step_ = lines_.size();
  lines_.push_back({std::move(line)});
}

void Steps::load(const std::string& design) { lines_.push_back({"load " + design}); }

void Steps::run(const std::string& sequence, const std::vector<Tensor>& tensors) {
  Line call{"run " + sequence};
  for (const Tensor& tensor : tensors) {
    const Range range = call.ranges.emplace_back(keep(tensor));
    if (!is_in_place(tensor, range)) lines_.push_back({"write", {range}, store(tensor)});
  }
  lines_.push_back(std::move(call));
}

void Steps::expect(const Tensor& tensor, DType dtype, const Tolerance& tolerance) {
  const bool is_number = is_float(dtype) || (is_integer(dtype) && dtype != DType::index);
  lines_.push_back({"expect",
                    {keep(tensor)},
                    store(tensor),
                    fmt::format(" {} {} {} {} {}", is_number ? name_of(dtype) : "bytes",
                                tolerance.rtol.value_or(0), tolerance.atol.value_or(0),
                                tolerance.ulps.value_or(0), tolerance.max_mismatch_frac)});
}

void Steps::drop_last() { lines_.resize(last_step_); }

Steps::Range Steps::keep(const Tensor& tensor) {
  kept_.push_back(tensor);
  const auto start = reinterpret_cast<std::uintptr_t>(tensor.data());
  return {start, start + tensor.bytes()};
}

std::string Steps::store(const Tensor& tensor) {
  std::string& file = files_by_digest_[user_kernels::digest_of(bytes_in(tensor))];
  if (file.empty()) {
    file = fmt::format("data/{}.bin", files_by_digest_.size() - 1);
    write_file(root_ / file, bytes_in(tensor));
  }
  return file;
}

bool Steps::is_in_place(const Tensor& tensor, Range range) const {
  // From the newest line back, each settles the parts that no later one has.
  std::vector<Range> open = {range};
  std::vector<char> chunk;
  const auto holds = [&](const Line& line, Range part) {
    std::ifstream file(root_ / line.file, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(part.start - line.ranges[0].start));
    for (; part.start < part.end; part.start += chunk.size()) {
      chunk.resize(std::min<std::size_t>(part.end - part.start, 1 << 20));
      if (!file.read(chunk.data(), std::ssize(chunk)) ||
          std::memcmp(chunk.data(), tensor.data() + (part.start - range.start), chunk.size()) != 0)
        return false;
    }
    return true;
  };
  for (auto line = lines_.rbegin(); line != lines_.rend() && !open.empty(); ++line) {
    if (line->file.empty()) continue;
    for (const Range& part : std::exchange(open, {})) {
      const Range shared{std::max(part.start, line->ranges[0].start),
                         std::min(part.end, line->ranges[0].end)};
      if (shared.start >= shared.end) {
        open.push_back(part);
        continue;
      }
      if (!holds(*line, shared)) return false;
      if (part.start < shared.start) open.push_back({part.start, shared.start});
      if (shared.end < part.end) open.push_back({shared.end, part.end});
    }
  }
  return open.empty();
}

std::string Steps::text() const {
  std::vector<Range> all, merged;
  for (const Line& line : lines_) all.insert(all.end(), line.ranges.begin(), line.ranges.end());
  std::ranges::sort(all, {}, &Range::start);
  for (const Range& range : all) {
    if (merged.empty() || range.start >= merged.back().end) merged.push_back(range);
    merged.back().end = std::max(merged.back().end, range.end);
  }

  // Buffers are numbered as they are first used, so that the text does not depend on addresses.
  std::map<std::uintptr_t, std::size_t> numbers;
  std::string buffers, steps;
  for (const Line& line : lines_) {
    steps += line.head;
    for (const Range& range : line.ranges) {
      const Range& whole = *(std::ranges::upper_bound(merged, range.start, {}, &Range::start) - 1);
      const auto [entry, is_new] = numbers.try_emplace(whole.start, numbers.size());
      if (is_new) {
        buffers += fmt::format("buffer {}\n",
                               round_up(static_cast<std::int64_t>(whole.end - whole.start), 4));
      }
      steps += fmt::format(" {} {} {}", entry->second, range.start - whole.start,
                           line.file.empty() ? std::to_string(range.end - range.start) : line.file);
    }
    steps += line.tail + '\n';
  }
  return "# What the virtual run did. host.cc says what each line means.\n" + buffers + steps;
}

}  // namespace ironsand::bundle
