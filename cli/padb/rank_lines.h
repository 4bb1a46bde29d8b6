#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "cli/padb/options.h"
#include "common/model/merged.h"

/// padb's forms of output, for answers that are lines of text. All are safe for a terminal.
namespace lockstep::padb {

using Lines = std::vector<std::string>;

/// In any form but the tree.
[[nodiscard]] std::string lines_text(const Merged<Lines>& lines, Form form);

/// More lines to go below line number `depth` of `ranks`.
using Details = std::function<Lines(std::size_t depth, const RankSet& ranks)>;

/// Merges equal beginnings. `details` may be null.
[[nodiscard]] std::string tree_text(const Merged<Lines>& lines, const Details& details);

/// Reads the plain form back. Lines of any other form add to `problems`.
[[nodiscard]] Merged<Lines> parse_plain_text(std::string_view text, const std::string& file,
                                             std::vector<Error>& problems);

}  // namespace lockstep::padb
