#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/layouts/type_layouts.h"
#include "backend/stacks/module.h"
#include "common/base/result.h"

namespace lockstep {

/// The types of a stripped library, from its headers: compiles `source`, a few lines of C, with the
/// node's `cc`. That blocks for a fraction of a second, so do it while no rank is paused.
///
/// The result is kept in the user's cache folder, where that is writable, under the library's build
/// id and a hash of the arguments. The error is a clause, such as `this node has no C compiler`.
[[nodiscard]] Result<std::unique_ptr<TypeLayouts>> compile_layouts(
    const Module& library, const std::string& source,
    const std::vector<std::string>& include_folders);

}  // namespace lockstep
