# shellcheck shell=bash
# Part of ./warpbook: finds which system packages the build lacks, and installs them.
# It uses that script's say, have, $backend and $with_tests.

readonly oldest_cmake=3.25
readonly managers=(apt-get dnf pacman zypper)

# What is needed, and its package under each of those managers in turn.
declare -rA package_names=(
  [compiler]="g++                  gcc-c++             gcc           gcc-c++"
  [CMake]="   cmake                cmake               cmake         cmake"
  [Ninja]="   ninja-build          ninja-build         ninja         ninja"
  [fmt]="     libfmt-dev           fmt-devel           fmt           fmt-devel"
  [CLI11]="   libcli11-dev         cli11-devel         cli11         cli11-devel"
  [json]="    nlohmann-json3-dev   json-devel          nlohmann-json nlohmann_json-devel"
  [zlib]="    zlib1g-dev           zlib-devel          zlib          zlib-devel"
  [libpng]="  libpng-dev           libpng-devel        libpng        libpng16-compat-devel"
  [libjpeg]=" libjpeg-dev          libjpeg-turbo-devel libjpeg-turbo libjpeg8-devel"
  [Boost]="   libboost-context-dev boost-devel         boost         libboost_context-devel"
  [Catch2]="  catch2               catch-devel         catch2        Catch2-devel"
)

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1
}

# Debian ships all of Boost's headers in one package, and each compiled library in another.
has_boost_context() {
  has_header boost/context/fiber.hpp &&
    [[ $("${CXX:-c++}" -print-file-name=libboost_context.so) == /* ]]
}

has_tools() { have "${CXX:-c++}" && have cmake && { have ninja || have make; }; }

# Sets `missing` to keys of package_names.
find_missing() {
  missing=()
  have "${CXX:-c++}" || missing+=(compiler)
  have cmake || missing+=(CMake)
  have ninja || have make || missing+=(Ninja)
  has_header fmt/format.h || missing+=(fmt)
  has_header CLI/CLI.hpp || missing+=(CLI11)
  has_header nlohmann/json.hpp || missing+=(json)
  has_header zlib.h || missing+=(zlib)
  has_header png.h || missing+=(libpng)
  has_header jpeglib.h || missing+=(libjpeg)
  [[ ${backend:?} == cuda ]] || has_boost_context || missing+=(Boost)
  [[ ${with_tests:?} == OFF ]] || has_header catch2/catch_all.hpp ||
    has_header catch2/catch.hpp || missing+=(Catch2)
}

# Sets `install` to the command that installs what is missing; empty if no manager is known.
find_install_command() {
  local column need names
  install=()
  for column in "${!managers[@]}"; do
    have "${managers[column]}" || continue
    case ${managers[column]} in
      apt-get) install=(apt-get install -y --no-install-recommends) ;;
      dnf) install=(dnf install -y) ;;
      pacman) install=(pacman -S --needed --noconfirm) ;;
      zypper) install=(zypper --non-interactive install) ;;
    esac
    for need in "${missing[@]}"; do
      read -ra names <<<"${package_names[$need]}"
      install+=("${names[column]}")
    done
    return
  done
}

is_root() { [[ $(id -u) == 0 ]]; }

describe_missing() {
  find_install_command
  echo "Missing: ${missing[*]}"
  if ((${#install[@]} == 0)); then
    echo "None of ${managers[*]} is here; install them as this system does."
  else
    echo "To install: $(is_root || echo 'sudo ')${install[*]}"
  fi
}

may_install() {
  local answer
  if is_root; then return 0; fi
  if ! have sudo; then
    say "there is no sudo here; run that command as root"
    return 1
  fi
  if [[ ! -t 0 ]]; then
    say "there is no terminal to ask on, so nothing is installed; run that command yourself"
    return 1
  fi
  read -rp "Run that now? [Y/n] " answer && [[ $answer == '' || $answer == [Yy]* ]]
}

install_missing() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  is_root || as_root=(sudo "${as_root[@]}")
  if [[ ${install[0]} == apt-get ]]; then
    "${as_root[@]}" apt-get update || true # one dead source need not stop the rest
  fi
  "${as_root[@]}" "${install[@]}" || say "the installation failed"
} >&2

# Prints what is wrong if a tool is there, but too old.
version_problem() {
  if [[ $(cmake --version 2>/dev/null) =~ version\ ([0-9]+)\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] < ${oldest_cmake/./})); then
    echo "CMake is ${BASH_REMATCH[1]}.${BASH_REMATCH[2]}, and $oldest_cmake or later is needed." \
      "Get one with 'pip install cmake' or from https://cmake.org/download"
  fi
  if have "${CXX:-c++}" && ! has_header source_location; then # which came with g++ 11
    echo "${CXX:-c++} is too old for C++20. Install g++ 12 or later, and name it: CXX=g++-12"
  fi
}

# Fails only for want of a tool: CMake downloads any library that is still missing.
provide_packages() {
  local line problem
  find_missing
  if ((${#missing[@]})); then
    describe_missing | while IFS= read -r line; do say "$line"; done
    find_install_command
    if ((${#install[@]})) && may_install; then install_missing; fi
    find_missing
  fi
  problem=$(version_problem)
  has_tools || problem="cannot build without a C++ compiler, CMake, and Ninja or Make"
  if [[ -n $problem ]]; then
    say "$problem"
    return 1
  fi
  if ((${#missing[@]})); then say "CMake will look further for, or else download: ${missing[*]}"; fi
}
