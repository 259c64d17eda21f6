# shellcheck shell=bash
# Which firmware the card runs. It changes nothing.

from_sysfs() {
  local device
  # A lab answers for ls and cat, but not for the shell's own patterns.
  # shellcheck disable=SC2045
  for device in $(ls /sys/class/infiniband); do
    [[ $device == mlx5* ]] && cat "/sys/class/infiniband/$device/fw_ver" && return
  done
}

from_ethtool() {
  local interface
  for interface in p0 p1 $(ip -br link | awk '{ sub(/@.*/, "", $1); print $1 }'); do
    ethtool -i "$interface" |
      awk '$1 == "driver:" { ours = $2 ~ /^mlx5/ } ours && $1 == "firmware-version:" { print $2 }' |
      grep . && return
  done
}

from_mlxfwmanager() { as_root mlxfwmanager --query | awk '$1 == "FW" { print $2 }'; }

main() {
  local source version
  for source in sysfs ethtool mlxfwmanager; do
    version=$("from_$source" 2>/dev/null | head -n 1)
    [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+ ]] || continue
    answer fw "${BASH_REMATCH[0]}"
    answer fw_source "$source"
    return
  done
  fail "Neither sysfs, ethtool nor mlxfwmanager shows a card's firmware."
}
