# A ring all-reduce on eight 400G hosts. Its bus bandwidth comes close to one link's goodput.
topology:
  star: {hosts: 8}
  speed: 400G
hosts:
  roce_mtu: 4096
traffic:
  - collective: {op: all_reduce, algorithm: ring, size: 256MB}
