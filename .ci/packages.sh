# shellcheck shell=bash
# Sourced by the scripts beside it.

# install_packages PACKAGE... installs those of Debian's packages that are missing.
install_packages() {
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *" installed" ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq || true # one dead source need not stop the rest
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
