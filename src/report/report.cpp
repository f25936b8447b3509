// The page is its template, and blocks of JSON: an index, and one for each design and graph.

#include "report/report.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "report/design.hpp"

namespace ironsand::reporting {
namespace {

// These keep a page quick to write and to open. The designs share the spans equally.
constexpr std::int64_t max_page_spans = 1'000'000;
constexpr std::int64_t max_drawn_operators = 300;

class PageWriter {
 public:
  PageWriter(std::ostream& out, FindContents find_contents)
      : out_(out), find_contents_(std::move(find_contents)) {}

  void write(const Image& image) {
    const Json page = {{"name", title_of(image.design)},
                       {"device", image.design.device.name()},
                       {"calls", 0},
                       {"where", line_of(image.design.where)},
                       {"design", add_block(placement_data(image))}};
    add_block("index", {{"pages", Json::array({page})}, {"footer", "Ironsand " IRONSAND_VERSION}});
  }

  void write(const CallLog& log) {
    std::vector<GraphAnalysis> graphs(log.subjects.size());
    std::int64_t designs = 0;
    std::int64_t graph_count = 0;
    for (std::size_t i = 0; i < graphs.size(); ++i) {
      if (!log.subjects[i].latest->is_graph()) continue;
      graphs[i] = analyse_graph(*log.subjects[i].latest);
      ++graph_count;
    }
    operators_each_ = max_drawn_operators / std::max<std::int64_t>(1, graph_count);
    for (const GraphAnalysis& graph : graphs)
      designs += std::clamp<std::int64_t>(std::ssize(graph.operators), 1, operators_each_);
    spans_each_ = std::min(timing::Timeline::default_max_spans,
                           max_page_spans / std::max<std::int64_t>(1, designs));

    Json pages = Json::array();
    for (std::size_t i = 0; i < graphs.size(); ++i)
      pages.push_back(page(log.subjects[i], graphs[i]));
    std::string footer =
        "Ironsand " IRONSAND_VERSION ". Every time is predicted by a model, and none was measured.";
    if (log.subjects_dropped > 0)
      footer += fmt::format(" Pages left out, the oldest first: {}.", log.subjects_dropped);
    add_block("index", {{"pages", std::move(pages)}, {"footer", footer}});
  }

 private:
  void add_block(const std::string& id, const Json& data) {
    out_ << R"(<script type="application/json" id=")" << id << "\">";
    // With no '<' in it, no name can end the element or open a comment.
    const std::string text = text_of(data);
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t stop = std::min(text.find('<', at), text.size());
      out_ << std::string_view(text).substr(at, stop - at) << (stop < text.size() ? "\\u003c" : "");
      at = stop + 1;
    }
    out_ << "</script>\n";
  }

  std::string add_block(const Json& data) {
    std::string id = fmt::format("data{}", blocks_++);
    add_block(id, data);
    return id;
  }

  Json page(const Subject& subject, const GraphAnalysis& graph) {
    const Run& run = *subject.latest;
    const timing::FinishedCall& call = run.calls.front();
    Json page = {{"name", subject.name},
                 {"device", call.image->design.device.name()},
                 {"calls", subject.runs},
                 {"failed", run.has_failed()}};
    if (run.is_graph()) {
      page.update({{"nanoseconds", graph.verdict.nanoseconds},
                   {"graph", add_block(graph_data(run, graph))}});
    } else {
      const timing::Breakdown breakdown = breakdown_of(call);
      Json design = design_data(call, breakdown, spans_each_);
      add_contents(design, call.image->design);
      page.update({{"nanoseconds", breakdown.nanoseconds},
                   {"where", line_of(call.image->design.where)},
                   {"design", add_block(design)}});
    }
    return page;
  }

  /// The fifos come first among the flows. A graph's operators give theirs the same names, so only
  /// a design's page has contents.
  void add_contents(Json& data, const ir::Design& design) const {
    for (std::size_t id = 0; find_contents_ && id < design.fifos.size(); ++id) {
      if (const auto own = find_contents_(design.fifos[id])) {
        data["flows"][id]["contents"] = {
            {"count", own->count}, {"dropped", own->dropped}, {"objects", own->objects}};
      }
    }
  }

  Json graph_data(const Run& run, const GraphAnalysis& graph) {
    Json operators = Json::array();
    Json steps = Json::array();
    for (const OperatorTotal& total : graph.operators) {
      const timing::FinishedCall& slowest = *total.slowest;
      for (const std::size_t call : total.calls) {
        steps[call] = {{"operator", operators.size()},
                       {"index", run.calls[call].step->index},
                       {"where", line_of(run.calls[call].step->where)},
                       {"layer", run.calls[call].step->layer},
                       {"nanoseconds", graph.nanoseconds[call]}};
      }
      Json data = {
          {"name", slowest.step->text},
          {"where", line_of(slowest.step->where)},
          {"layer", slowest.step->layer},
          {"calls", total.calls.size()},
          {"nanoseconds", total.nanoseconds},
          {"cause", slowest.deadlock ? "deadlock" : cause_name(total.breakdown.bottleneck)}};
      if (std::ssize(operators) < operators_each_)
        data["design"] = add_block(design_data(slowest, total.breakdown, spans_each_));
      operators.push_back(std::move(data));
    }
    Json data = {{"verdict", verdict_data(graph.verdict)},
                 {"operators", std::move(operators)},
                 {"steps", std::move(steps)}};
    if (run.has_failed()) data["deadlock"]["notes"] = notes_data(*run.calls.back().deadlock);
    return data;
  }

  std::ostream& out_;
  FindContents find_contents_;
  std::int64_t operators_each_ = 0;
  std::int64_t spans_each_ = 0;
  int blocks_ = 0;
};

template <class Shown>
void print_page(std::ostream& out, const Shown& shown, const FindContents& find_contents) {
  constexpr std::string_view marker = "<!-- data -->";
  const std::size_t at = page_template.find(marker);
  out << page_template.substr(0, at);
  PageWriter(out, find_contents).write(shown);
  out << page_template.substr(at + marker.size());
}

}  // namespace

void print_report(std::ostream& out, const CallLog& log, const FindContents& find_contents) {
  print_page(out, log, find_contents);
}

void print_placement(std::ostream& out, const Image& image) { print_page(out, image, {}); }

Bottleneck bottleneck_of(const Subject& subject) {
  static_assert(static_cast<int>(Bottleneck::Cause::deadlock) == timing::cause_count);
  const timing::FinishedCall& call = subject.latest->calls.front();
  const Verdict verdict = subject.latest->is_graph() ? analyse_graph(*subject.latest).verdict
                                                     : judge(call, breakdown_of(call));
  return {
      subject.name,
      verdict.cause ? static_cast<Bottleneck::Cause>(*verdict.cause) : Bottleneck::Cause::deadlock,
      verdict.sentence, verdict.nanoseconds};
}

}  // namespace ironsand::reporting
