#include "debug/prompt.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <iostream>
#include <set>

#include "core/fail.hpp"
#include "core/value_text.hpp"

namespace ironsand::debug {
namespace {

constexpr std::size_t max_stops = 200;

constexpr const char* command_help =
    R"(break FIFO [N]    stop as object N, counted from 0, or any object is released into the fifo
break FILE:LINE   stop when a worker or the sequence comes to the line
watch BUFFER[i]   stop when the element changes; without [i], when any does
break             list the breakpoints
delete [N]        remove breakpoint N, or all
continue          run to the next breakpoint, deadlock or crash
step              run to the next line of any worker or of the sequence
back              return to the previous stop
print NAME[i]     show a fifo's newest object or a buffer; with [i], one element
where             show each worker and channel, and what it waits for
quit              end the program
The first letter is enough for break, continue, step, print, where and quit.
An empty line repeats the last continue, step or back.)";

template <class... Args>
[[noreturn]] void refuse_command(fmt::format_string<Args...> message, Args&&... args) {
  reject(Location::unknown(), message, std::forward<Args>(args)...);
}

std::string trimmed(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1));
}

std::optional<std::int64_t> count_in(std::string_view given) {
  const std::string text = trimmed(given);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0) return std::nullopt;
  return number;
}

/// "total[3]" as "total" and "3". The second is nothing if there are no brackets.
std::pair<std::string, std::optional<std::string>> split_subscript(const std::string& text) {
  const std::size_t open = text.rfind('[');
  if (open == std::string::npos || !text.ends_with(']')) return {text, std::nullopt};
  return {trimmed(text.substr(0, open)), text.substr(open + 1, text.size() - open - 2)};
}

/// From one flat index, or from one for each dimension.
std::int64_t flat_index_in(const std::string& text, const Type& type) {
  Shape indices;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t comma = std::min(text.find(',', at), text.size());
    indices.push_back(count_in(text.substr(at, comma - at)).value_or(INT64_MAX));
    at = comma + 1;
  }
  const Shape shape = indices.size() == 1 ? Shape{type.elements()} : type.shape;
  if (!std::ranges::equal(indices, shape, std::less()))
    refuse_command("there is no element [{}] in {}", text, type.text());
  std::int64_t flat = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) flat = flat * shape[axis] + indices[axis];
  return flat;
}

bool has_fifo(const Stop& stop, const std::string& name) {
  return std::ranges::count(stop.image->design.fifos, name, &ir::Fifo::name) > 0;
}

std::string names_in(const Stop& stop) {
  std::set<std::string> fifos, buffers;
  for (const ir::Fifo& fifo : stop.image->design.fifos) fifos.insert(fifo.name());
  for (const auto& entry : stop.buffers) buffers.insert(entry.first);
  const auto list = [](const std::set<std::string>& names) {
    return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
  };
  return fmt::format("fifos: {}; buffers: {}", list(fifos), list(buffers));
}

bool has_code_at(const Image& image, const Breakpoint& breakpoint) {
  const auto is_there = [&](const Instruction& in) {
    return in.code != Opcode::halt && in.source != nullptr && breakpoint.is_at(in.source->where);
  };
  // The sequence tells of what it does to the array, and not of its arithmetic.
  const auto acts_there = [&](const Instruction& in) {
    return in.code == Opcode::sequence && is_there(in);
  };
  return std::ranges::any_of(image.sequence.instructions, acts_there) ||
         std::ranges::any_of(image.cores, [&](const Bytecode& code) {
           return std::ranges::any_of(code.instructions, is_there);
         });
}

std::string breakpoint_text(const Breakpoint& breakpoint) {
  const auto& [kind, name, number, id] = breakpoint;
  std::string what;
  if (kind == Breakpoint::Kind::line) {
    what = fmt::format("{}:{}", name, *number);
  } else if (kind == Breakpoint::Kind::object) {
    what = number ? fmt::format("object {} of '{}'", *number, name)
                  : fmt::format("every object of '{}'", name);
  } else {
    what = "a change of " + (number ? fmt::format("{}[{}]", name, *number) : name);
  }
  return fmt::format("Breakpoint {} at {}", id, what);
}

}  // namespace

bool Breakpoint::is_at(const Location& where) const {
  if (kind != Kind::line || number != where.line) return false;
  const std::string_view file = where.file;
  return file == name || file.ends_with("/" + name);
}

Prompt::Prompt(Console console) : console_(std::move(console)) {
  if (!console_.read) {
    console_.read = [](const std::string& prompt) -> std::optional<std::string> {
      std::cout << prompt << std::flush;
      if (std::string line; std::getline(std::cin, line)) return line;
      std::cout << '\n' << std::flush;
      return std::nullopt;
    };
  }
  if (!console_.write)
    console_.write = [](const std::string& text) { std::cout << text << '\n' << std::flush; };
}

Prompt::Next Prompt::stop_at(Stop stop) {
  if (stops_.size() == max_stops) stops_.pop_front();
  stops_.push_back(std::move(stop));
  position_ = stops_.size() - 1;
  console_.write(shown().heading);
  while (const auto line = console_.read("(npu) ")) {
    try {
      if (const auto next = obey(trimmed(*line))) return *next;
    } catch (const Error& error) {
      console_.write("error: " + error.diagnostic().message);
    }
  }
  return Next::detach;
}

std::optional<Prompt::Next> Prompt::obey(const std::string& line) {
  const std::size_t gap = std::min(line.find_first_of(" \t"), line.size());
  const std::string command = line.empty() ? last_command_ : line.substr(0, gap);
  const std::string rest = trimmed(line.substr(gap));
  const auto is = [&](std::string_view name) {
    return command == name || (command.size() == 1 && command[0] == name[0]);
  };
  const bool moves = is("continue") || is("step") || command == "back";
  last_command_ = moves ? command : "";
  if ((moves || is("where") || is("quit")) && !rest.empty())
    refuse_command("{} takes nothing after it", command);
  if (is("quit")) return Next::quit;
  if (is("continue")) return go_forward(Next::run);
  if (is("step")) return go_forward(Next::step);
  if (command == "back") {
    go_back();
  } else if (is("break")) {
    add_break(rest);
  } else if (is("where")) {
    console_.write(fmt::format("{}", fmt::join(shown().waits, "\n")));
  } else if (is("print")) {
    print(rest);
  } else if (command == "watch") {
    add_watch(rest);
  } else if (command == "delete") {
    remove(rest);
  } else if (is("help")) {
    console_.write(command_help);
  } else if (!command.empty()) {
    refuse_command("there is no command '{}'; help lists them", command);
  }
  return std::nullopt;
}

std::optional<Prompt::Next> Prompt::go_forward(Next next) {
  // After `back`, the run itself is still at the newest stop.
  while (position_ + 1 < stops_.size()) {
    ++position_;
    if (next == Next::run && !shown().is_break) continue;
    console_.write(shown().heading);
    return std::nullopt;
  }
  return next;
}

void Prompt::go_back() {
  if (position_ == 0) refuse_command("no earlier stop is remembered");
  --position_;
  console_.write(shown().heading);
}

void Prompt::add(Breakpoint breakpoint, const std::string& note) {
  breakpoint.id = ++breakpoints_made_;
  console_.write(breakpoint_text(breakpoint) + note);
  breakpoints_.push_back(std::move(breakpoint));
}

void Prompt::add_break(const std::string& text) {
  if (text.empty()) {
    for (const Breakpoint& breakpoint : breakpoints_) console_.write(breakpoint_text(breakpoint));
    if (breakpoints_.empty()) console_.write("There are no breakpoints");
    return;
  }
  // A later call may be of another design, so a name that this one lacks gets only a remark.
  const auto add_object = [&](const std::string& name, std::optional<std::int64_t> number) {
    const auto newest = shown().newest.find(name);
    std::string note;
    if (!has_fifo(shown(), name)) {
      note = fmt::format(", but this design has no such fifo ({})", names_in(shown()));
    } else if (number && newest != shown().newest.end() && *number <= newest->second.number) {
      note = ", which has passed already";
    }
    add({Breakpoint::Kind::object, name, number}, note);
  };
  if (has_fifo(shown(), text)) return add_object(text, std::nullopt);
  if (const std::size_t colon = text.rfind(':'); colon != std::string::npos) {
    if (const auto line = count_in(text.substr(colon + 1))) {
      const std::string file = trimmed(text.substr(0, colon));
      const Breakpoint breakpoint{Breakpoint::Kind::line,
                                  file.starts_with("./") ? file.substr(2) : file, line};
      return add(breakpoint, has_code_at(*shown().image, breakpoint)
                                 ? ""
                                 : ", but this design has nothing to stop at on that line");
    }
  }
  const std::size_t gap = text.find_last_of(" \t");
  if (gap == std::string::npos) return add_object(text, std::nullopt);
  const auto number = count_in(text.substr(gap));
  if (!number) refuse_command("break takes FIFO N, with N counted from 0, or FILE:LINE");
  add_object(trimmed(text.substr(0, gap)), number);
}

void Prompt::add_watch(const std::string& text) {
  const auto [name, subscript] = split_subscript(text);
  const auto buffer = shown().buffers.find(name);
  if (buffer == shown().buffers.end())
    refuse_command("this design has no buffer '{}' ({})", name, names_in(shown()));
  std::optional<std::int64_t> index;
  if (subscript) index = flat_index_in(*subscript, buffer->second.type());
  add({Breakpoint::Kind::element, name, index}, "");
}

void Prompt::remove(const std::string& text) {
  const auto id = count_in(text);
  const auto is_meant = [&](const Breakpoint& own) { return text.empty() || id == own.id; };
  if (std::erase_if(breakpoints_, is_meant) == 0 && !text.empty())
    refuse_command("there is no breakpoint {}", text);
}

void Prompt::print(const std::string& text) const {
  const Stop& stop = shown();
  auto parts = split_subscript(text);
  if (has_fifo(stop, text) || stop.buffers.contains(text)) parts = {text, std::nullopt};
  const auto& [name, subscript] = parts;
  Tensor values;
  std::string title;
  if (has_fifo(stop, name)) {
    const auto newest = stop.newest.find(name);
    if (newest == stop.newest.end())
      return console_.write(fmt::format("No object has been released into '{}' yet", name));
    values = newest->second.values;
    title = fmt::format("object {} of '{}'", newest->second.number, name);
  } else if (const auto buffer = stop.buffers.find(name); buffer != stop.buffers.end()) {
    values = buffer->second;
    title = fmt::format("buffer '{}'", name);
  } else {
    refuse_command("this design has no fifo or buffer '{}' ({})", name, names_in(stop));
  }
  if (!subscript) {
    const char* gap = values.shape().size() > 1 ? "\n" : " ";
    return console_.write(title + ":" + gap + array_text(values.type(), values.data(), {}, 1024));
  }
  const DType dtype = values.dtype();
  const std::byte* at = values.data() + flat_index_in(*subscript, values.type()) * size_of(dtype);
  console_.write(fmt::format("element [{}] of {}: {}", *subscript, title,
                             number_text(dtype, load_scalar(dtype, at))));
}

}  // namespace ironsand::debug
