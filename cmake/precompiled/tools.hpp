// For the command line, the benchmark and the file formats.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "standard.hpp"
