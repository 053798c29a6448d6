// MobileNet-v2 (Sandler, Howard, Zhu, Zhmoginov and Chen, 2018), with the names that timm gives its
// parameters.
#pragma once

#include <cstdint>

#include "nn/module.hpp"

namespace warpbook::nn {

Sequential mobilenet_v2(std::int64_t classes);

}  // namespace warpbook::nn
