# Two training jobs share a rail-optimised fabric. Hashing puts some of their few large flows on the
# same uplink; spreading each packet does not:
#
#   rocelab compare examples/rails.yaml --vary switches.routing=ecmp,adaptive
topology:
  rail: {servers: 8, rails: 4, servers_per_leaf: 4, spines: 4}
  speed: 400G
hosts:
  roce_mtu: 4096
traffic:
  - collective: {op: all_reduce, algorithm: halving_doubling, hosts: "h0-7, h16-23", size: 64MB,
                 iterations: 2, compute: 100us}
  - collective: {op: all_to_all, hosts: "h8-15, h24-31", size: 16MB, iterations: 2, compute: 100us}
