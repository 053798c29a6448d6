// For the Catch2 programs.
#pragma once

#include <filesystem>
#include <set>

#include "standard.hpp"
#include "tests/support/catch.hpp"
