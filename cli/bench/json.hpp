// The JSON that bench prints.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace warpbook::bench {

using Json = nlohmann::ordered_json;  // which writes NaN and infinity as null

inline Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

}  // namespace warpbook::bench
