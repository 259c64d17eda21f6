# shellcheck shell=bash
# A script of rocelab's fleet tool. To drive a card by hand: ssh CARD bash -s -- ARGUMENTS <THIS_FILE
# Lines of the form @@key=value are its answers.
set -u
export LC_ALL=C PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

answer() { printf '@@%s=%s\n' "$1" "$2"; }

fail() {
  answer note "$*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

in_lab() { [[ ${ROCELAB_NODE:-} ]]; }

# It never asks for a password.
as_root() {
  if ((EUID == 0)); then "$@"; else sudo -n "$@"; fi
}

without_colour() { sed $'s/\033\\[[0-9;]*m//g'; }

last_line() { grep -v '^[[:space:]]*$' <<<"$1" | tail -n 1; }

# Prints the MST device of the first BlueField, or nothing. Until mst has been started it has no
# such name, and the tools take its PCI address.
find_device() {
  local listing
  listing=$(as_root mst status 2>&1; as_root mst status -v 2>&1)
  grep -oE '/dev/mst/mt416(82|86|92)_pciconf[0-9]+' <<<"$listing" | head -n 1 | grep . ||
    grep -i bluefield <<<"$listing" | grep -oE '([0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.0' | head -n 1
}

# Sets $device, or fails.
need_device() {
  has mst || fail "This is no BlueField, or NVIDIA's firmware tools (mft) are not installed."
  device=$(find_device)
  [[ $device ]] || fail "'mst status' shows no BlueField: $(last_line "$(as_root mst status 2>&1)")"
}
