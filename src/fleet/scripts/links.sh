# shellcheck shell=bash disable=SC2154
# The uplinks, as mlxlink sees them. It changes nothing. sysfs can be wrong about the speed, and a
# port that is in a loopback mode looks healthy to `ip link`.

field() { sed -n "s/^$1 *: *//p" <<<"$2" | head -n 1 | sed 's/[[:space:]]*$//'; }

main() {
  need_device
  has mlxlink || fail "mlxlink is not installed."
  local port name report state mode summary="" faults=""
  for port in 0 1; do
    name=$device
    ((port == 0)) || name=${device%.0}.1
    if ! report=$(set -o pipefail; as_root mlxlink -d "$name" -p 1 2>&1 | without_colour); then
      ((port == 0)) || break # It has only one.
      fail "mlxlink -d $name: $(last_line "$report")"
    fi
    state=$(field State "$report")
    mode=$(field 'Loopback Mode' "$report")
    [[ $state ]] || fail "mlxlink -d $name shows no state."
    answer "port$port" "$state, $(field Speed "$report"), $(field Width "$report"), $(field FEC "$report"), $mode"
    summary+="${summary:+, }p$port $state $(field Speed "$report")"
    [[ $state == Active ]] || faults+="p$port is not up. "
    [[ $mode == 'No Loopback' ]] || faults+="p$port is in '$mode', so nothing reaches its cable. "
  done
  answer summary "$summary"
  [[ -z $faults ]] || answer note "$faults"
}
