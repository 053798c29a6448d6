// A null pointer would fault on the device, long after the call that passed it.
#pragma once

#include <string>

#include "common/errors.hpp"

namespace warpbook {

/// Throws BadInput if an array that is needed is null.
inline void require_array(const void* pointer, const char* name) {
  if (pointer == nullptr) throw BadInput(std::string(name) + " is null");
}

}  // namespace warpbook
