// Commands that another program answers.
#pragma once

#include <string_view>

namespace warpbook::cli {

/// Replaces this process if `command` is about the exercises, or if $WARPBOOK_BACKEND asks an
/// installation for the other back end. Throws if that program is missing.
void hand_over_if_needed(std::string_view command, char** argv);

}  // namespace warpbook::cli
