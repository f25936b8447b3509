#pragma once

#include <ostream>
#include <string_view>

#include "report/calls.hpp"

namespace ironsand::reporting {

/// The files in report_page/ as one document, with a comment where the data goes.
extern const std::string_view page_template;

void print_report(std::ostream& out, const CallLog& log);
void print_chrome_trace(std::ostream& out, const CallLog& log);

/// Writes the files that `IRONSAND_REPORT` and `IRONSAND_TRACE` name, if they are out of date. It
/// happens by itself at exit.
void write_requested_files();

}  // namespace ironsand::reporting
