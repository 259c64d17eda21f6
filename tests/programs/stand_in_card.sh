#!/usr/bin/env bash
# Stands in for a card's tools, by the name that it is called by, and prints their real formats.
# All that it knows or changes is in the folder $CARD.
set -u
cd "$CARD" || exit
tool=${0##*/}
echo "$tool $*" >>calls
[[ -e "broken-$tool" ]] && exit 0

ip_tool() {
  local ns=root
  if [[ $1 == -n ]]; then ns=$2 && shift 2; fi
  case "$*" in
    'netns exec '*) NS=$3 "${@:4}" ;;
    'netns del '*) rm -rf "ns/$3" ;;
    'netns add '*) mkdir -p "ns/$3" ;;
    'link show p'[01]) [[ ! -e no-uplinks ]] && echo "    link/ether a0:88:c2:00:00:0${3#p} brd ff:ff:ff:ff:ff:ff" ;;
    'link show '*) echo "    link/ether $(awk -v name="$3" '$4 == name { print $3 }' sfs) brd ff:ff:ff:ff:ff:ff" ;;
    'addr add '*) echo "$3" >"ns/$ns/address" ;;
    '-4 -br addr show '*) echo "$5  UP  $(<"ns/$ns/address")" ;;
    'neigh replace '*) echo "$3 dev $7 lladdr $5 PERMANENT" >"ns/$ns/neighbour" ;;
    'neigh show '*) cat "ns/$ns/neighbour" ;;
  esac
}

# A line of sfs has the parent, the number, the MAC, the netdev and the representor.
sf_tool() {
  touch sfs
  case $2 in
    create) echo "$4 $6 $8 enp3s0f${4: -1}s$6 en3f${4: -1}pf${4: -1}sf$6" >>sfs ;;
    delete) sed -i "\\|^$(cut -d/ -f2 <<<"$4") ${4##*/} |d" sfs ;;
    show) awk '{ printf "\nSF Index: pci/%s/%s\n  Parent PCI dev: %s\n  Representor netdev: %s\n", $1, $2, $1, $5 }' sfs ;;
  esac
}

case $tool in
  sudo) exec "${@:2}" ;;
  env) exec "${@:2}" ;;
  mst)
    printf 'MST modules:\n------------\n    MST PCI configuration module loaded\n\nMST devices:\n------------\n'
    echo "/dev/mst/$(<chip)_pciconf0        - PCI configuration cycles access."
    ;;
  mlxconfig)
    printf '\nDevice #1:\n----------\n\nConfigurations:        Default     Current     Next Boot\n'
    cat settings
    ;;
  mlxlink)
    printf 'State      : \033[32mActive\033[0m\nSpeed      : 200G\nWidth      : 4x\nFEC        : No FEC\n'
    if [[ $2 == *.1 ]]; then echo 'Loopback Mode : PHY Local Loopback'; else echo 'Loopback Mode : No Loopback'; fi
    ;;
  ethtool) printf 'driver: mlx5_core\nfirmware-version: %s (MT_0000000884)\n' "$(<firmware)" ;;
  pkg-config) exit 1 ;;
  dpkg-query)
    [[ $4 == doca-all ]] && echo 2.9.1008-1 && exit
    [[ $4 != doca* ]] && ! grep -qxs "$4" lacks && printf 'install ok installed'
    ;;
  apt-get) [[ $1 == update ]] || rm lacks ;;
  ip) ip_tool "$@" ;;
  mlnx-sf) sf_tool "$@" ;;
  ovs-vsctl)
    mkdir -p bridges
    case $1 in
      list-br) ls bridges ;;
      del-br) rm "bridges/$2" && rm -f flows ;;
      add-br) touch "bridges/$2" ;;
      add-port) echo "$3" >>"bridges/$2" ;;
      list-ports) cat "bridges/$2" ;;
    esac
    ;;
  ovs-ofctl) if [[ $1 == add-flow ]]; then echo " $3" >>flows; else cat flows; fi ;;
  rdma)
    case "$1 $2" in
      'link show') (($(wc -l <sfs) + 1 >= ${3:5:1})) ;;
      'dev set') echo "$3" >"ns/$5/device" ;;
      'dev show') echo "2: $(<"ns/$NS/device"): node_type ca fw 32.43.2402 node_guid a288:c2ff:fe00:0000" ;;
    esac
    ;;
  dpdk-hugepages.py) echo 2048 >hugepages ;;
  sysctl) cat hugepages ;;
esac
