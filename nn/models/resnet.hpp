// Residual networks (He, Zhang, Ren and Sun, 2015), with the names that timm and torchvision give
// their parameters.
#pragma once

#include <cstdint>

#include "nn/module.hpp"

namespace warpbook::nn {

Sequential resnet18(std::int64_t classes);
Sequential resnet50(std::int64_t classes);

}  // namespace warpbook::nn
