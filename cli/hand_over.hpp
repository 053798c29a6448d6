// Commands that another program answers.
#pragma once

#include <string>

namespace warpbook::cli {

/// Replaces this process if `command` is about the exercises, or if $WARPBOOK_BACKEND asks an
/// installation for the other back end. Throws if that program is missing, as the ./warpbook
/// script is for `test` and `build`.
void hand_over_if_needed(const std::string& command, char** argv);

}  // namespace warpbook::cli
