// For the chapters' programs.
#pragma once

#include "common/arithmetic.hpp"
#include "common/buffer.hpp"
#include "common/program.hpp"
