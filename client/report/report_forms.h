#pragma once

#include <string>

#include "client/report/report.h"
#include "client/source_files.h"

namespace lockstep {

/// One page that needs no network and runs no script.
[[nodiscard]] std::string report_html(const Report& report, SourceFiles& sources);

/// For a job's log. It is safe for a terminal.
[[nodiscard]] std::string report_text(const Report& report, SourceFiles& sources);

[[nodiscard]] std::string report_json(const Report& report, SourceFiles& sources);

}  // namespace lockstep
