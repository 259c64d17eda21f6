# shellcheck shell=bash
# Which packages a participant would miss. With --install it adds them, from the card's own sources.
# NVIDIA's own software is only reported.

PACKAGES=(build-essential meson ninja-build pkg-config git patch libbsd-dev libpcap-dev tcpdump
  python3-pyelftools libncurses-dev tmux ethtool sudo)

missing_packages() {
  local package
  # A card's own perftest is newer than Debian's, and must not be replaced.
  has ib_write_bw || echo perftest
  for package in "${PACKAGES[@]}"; do
    # A lab has these two of its own.
    in_lab && [[ $package == ethtool || $package == sudo ]] && continue
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *' installed' ]] || echo "$package"
  done
}

missing_tools() {
  has mlxconfig || echo mft
  has dpacc || [[ -x /opt/mellanox/doca/tools/dpacc ]] || echo dpacc
  in_lab || [[ -d /opt/mellanox/doca ]] || pkg-config --exists doca-common 2>/dev/null || echo doca
}

main() {
  has dpkg-query || fail "This machine has no dpkg."
  local needed tools output
  mapfile -t needed < <(missing_packages)
  if [[ ${1:-} == --install ]] && ((${#needed[@]} > 0)); then
    in_lab && fail "A lab's cards use this machine's packages. Outside the lab: apt install ${needed[*]}"
    as_root apt-get update -q
    output=$(as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q "${needed[@]}" 2>&1) ||
      fail "apt-get: $(last_line "$output")"
    echo "$output"
    answer added "${needed[*]}"
    mapfile -t needed < <(missing_packages)
  fi
  tools=$(missing_tools | xargs)
  answer needed "${needed[*]}"
  answer tools "${tools:+no }${tools:-all there}"
  if ((${#needed[@]} > 0)) || [[ $tools ]]; then answer verdict incomplete; else answer verdict complete; fi
  [[ ${1:-} != --install ]] || ((${#needed[@]} == 0)) || fail "These are still missing: ${needed[*]}"
}
