#pragma once

// The logged calls can be shown as a page, or as a trace for Perfetto. These functions write each
// of the two.

#include <ostream>
#include <string_view>

#include "ironsand/export/capture.hpp"
#include "report/calls.hpp"
#include "report/contents.hpp"

namespace ironsand::reporting {

/// The files in page/ as one document, with a comment where the data goes.
extern const std::string_view page_template;

void print_report(std::ostream& out, const CallLog& log, const FindContents& find_contents = {});
/// A page with only the placed array, of a design that need not have run.
void print_placement(std::ostream& out, const Image& image);
/// Of its latest call.
Bottleneck bottleneck_of(const Subject& subject);
void print_chrome_trace(std::ostream& out, const CallLog& log);

/// Writes the files that `IRONSAND_REPORT` and `IRONSAND_TRACE` name, if they are out of date. It
/// happens by itself at exit.
void write_requested_files();

}  // namespace ironsand::reporting
