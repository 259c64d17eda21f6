# shellcheck shell=bash disable=SC2154
# Lays out the loopback on a BlueField whose two ports are cabled together, and asserts each part.
# It WIPES every bridge and sub-function first: RDMA devices are numbered as they appear, so only a
# start from nothing gives mlx5_2 and mlx5_3. Nothing of it survives a reboot. It needs --yes.

PCI=(0000:03:00.0 0000:03:00.1)
COOKIE=0x5160c26
# Namespace, port, sub-function, RDMA device, address, and the bits that set its MAC apart.
FUNCTIONS=('ns0 0 0 mlx5_2 10.0.0.1 0' 'ns1 1 0 mlx5_3 10.0.0.2 0' 'ns0_1 0 4 mlx5_4 10.0.0.11 4')

must() { as_root "$@" || fail "This failed: $*"; }

assert() {
  [[ $3 == "$2" ]] || fail "$1 is '$3', and should be '$2'."
  echo "ok: $1"
}

# Calls it for each function, with the fields above and its netdev and representor as variables.
for_each() {
  local row ns port number rdma address flip netdev representor
  for row in "${FUNCTIONS[@]}"; do
    read -r ns port number rdma address flip <<<"$row"
    netdev=enp3s0f${port}s$number representor=en3f${port}pf${port}sf$number
    "$1"
  done
}

mac_in() { awk '$1 == "link/ether" { print $2 }'; }

# From its uplink's, so that two cards on one VLAN never collide. A zero MAC would give a zero GUID.
mac_for() {
  local uplink
  uplink=$(ip link show "p$1" | mac_in)
  printf '%02x%s\n' $(((0x${uplink%%:*} | 2) ^ $2)) "${uplink:2}"
}

members_of() {
  if (($1 == 0)); then echo en3f0pf0sf0 en3f0pf0sf4 p0 pf0hpf; else echo en3f1pf1sf0 p1 pf1hpf; fi
}

remove_namespace() { as_root ip netns del "$ns" 2>/dev/null; }

wipe() {
  local name
  for_each remove_namespace
  for name in $(as_root ovs-vsctl list-br); do must ovs-vsctl del-br "$name"; done
  for name in $(as_root mlnx-sf -a show | awk '/^SF Index:/ { print $3 }'); do
    must mlnx-sf -a delete -i "$name"
  done
}

create_function() {
  must mlnx-sf -a create -d "${PCI[port]}" -n "$number" -m "$(mac_for "$port" "$flip")" -t
  for _ in {1..30}; do
    rdma link show "$rdma/1" >/dev/null 2>&1 && return
    sleep 1
  done
  fail "The sub-function for $ns did not appear as $rdma."
}

create_bridges() {
  local port member
  for port in 0 1; do
    must ovs-vsctl add-br "ovsbr$((port + 1))"
    for member in $(members_of "$port"); do
      must ovs-vsctl add-port "ovsbr$((port + 1))" "$member"
      must ip link set "$member" up
    done
  done
}

move_function() {
  must ip netns add "$ns"
  must rdma dev set "$rdma" netns "$ns"
  must ip link set "$netdev" netns "$ns"
  must ip -n "$ns" link set lo up
  must ip -n "$ns" link set "$netdev" up
  must ip -n "$ns" addr add "$address/24" dev "$netdev"
}

# A MAC that the bridge has not learned is flooded, at line rate, to all that shares the VLAN.
pin_path() {
  must ip -n ns1 neigh replace 10.0.0.1 lladdr "$(mac_for 0 0)" dev enp3s0f1s0 nud permanent
  must ovs-ofctl add-flow ovsbr2 "cookie=$COOKIE,priority=200,dl_dst=$(mac_for 0 0),actions=output:p1"
  must ovs-ofctl add-flow ovsbr2 "cookie=$COOKIE,priority=200,dl_dst=$(mac_for 1 0),actions=output:en3f1pf1sf0"
}

reserve_hugepages() {
  if has dpdk-hugepages.py; then
    must dpdk-hugepages.py --reserve 4G
  else
    must /opt/mellanox/dpdk/bin/dpdk-hugepages.py --reserve 4G
  fi
}

assert_function() {
  local device
  device=$(as_root ip netns exec "$ns" rdma dev show | grep -w "$rdma")
  assert "The RDMA device of $ns" "$rdma:" "$(awk '{ print $2 }' <<<"$device")"
  [[ $device != *'node_guid 0000:0000:0000:0000'* ]] || fail "$rdma has a GUID of zero."
  assert "The address of $ns" "$address/24" "$(as_root ip -n "$ns" -4 -br addr show "$netdev" | awk '{ print $3 }')"
  [[ $ns == ns1 ]] || as_root ip netns exec ns1 ping -c 1 -W 3 "$address" >/dev/null ||
    fail "ns1 cannot reach $address. Are the two ports cabled together?"
}

assert_wiring() {
  assert "The MAC of $ns" "$(mac_for "$port" "$flip")" "$(as_root ip -n "$ns" link show "$netdev" | mac_in)"
  assert "The parent of $representor" "${PCI[port]}" "$(as_root mlnx-sf -a show | awk -v name="$representor" '
    /Parent PCI dev:/ { parent = $NF } /Representor netdev:/ && $NF == name { print parent }')"
}

assert_card() {
  local port
  for port in 0 1; do
    assert "What ovsbr$((port + 1)) holds" "$(members_of "$port")" \
      "$(as_root ovs-vsctl list-ports "ovsbr$((port + 1))" | sort | xargs)"
  done
  assert "The sender's neighbour" "$(mac_for 0 0)" \
    "$(as_root ip -n ns1 neigh show 10.0.0.1 | grep -oE '([0-9a-f]{2}:){5}[0-9a-f]{2}')"
  assert "The count of rules" 2 "$(as_root ovs-ofctl dump-flows ovsbr2 | grep -c "cookie=$COOKIE")"
  (($(sysctl -n vm.nr_hugepages) > 0)) || fail "No huge pages are reserved."
}

main() {
  [[ ${1:-} == --yes ]] || fail "This wipes the card's bridges and sub-functions. Give --yes."
  need_device
  # A host with a BlueField in a slot has the device too, but not the uplinks.
  if ! ip link show p0 >/dev/null 2>&1 || ! ip link show p1 >/dev/null 2>&1; then
    in_lab && fail "This card is not in a loopback. Give the lab 'topology: {loopback: {cards: N}}'."
    fail "This is not a BlueField's own system: it has no p0 and p1. Nothing was changed."
  fi
  if in_lab; then
    FUNCTIONS=("${FUNCTIONS[@]:0:2}")
    answer note "A lab's card is laid out already, so it was only checked."
  else
    local tool
    for tool in mlnx-sf ovs-vsctl ovs-ofctl rdma; do
      has "$tool" || fail "$tool is not installed. Nothing was changed."
    done
    wipe
    for_each create_function
    create_bridges
    reserve_hugepages
    for_each move_function
    pin_path
    for_each assert_wiring
    assert_card
  fi
  for_each assert_function
  answer verdict ready
}
