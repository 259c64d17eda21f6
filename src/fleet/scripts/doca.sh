# shellcheck shell=bash
# Which DOCA is installed. It changes nothing.

from_pkg-config() {
  local path=${PKG_CONFIG_PATH:-}
  PKG_CONFIG_PATH=$path:$(printf '%s:' /opt/mellanox/doca/lib/*/pkgconfig) pkg-config --modversion doca-common
}

from_dpkg() {
  local package
  for package in doca-sdk-common doca-common doca-all doca-devel doca-runtime doca-sdk 'doca-*'; do
    dpkg-query -W -f '${Version}\n' "$package" | grep . && return
  done
}

from_file() { cat /opt/mellanox/doca/applications/VERSION; }

main() {
  local source raw
  for source in pkg-config dpkg file; do
    raw=$("from_$source" 2>/dev/null | head -n 1)
    [[ $raw =~ [0-9]+\.[0-9]+ ]] || continue
    answer doca "${BASH_REMATCH[0]}"
    answer raw "$raw"
    answer source "$source"
    return
  done
  fail "Neither pkg-config, dpkg nor /opt/mellanox knows of DOCA."
}
