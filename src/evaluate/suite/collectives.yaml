# Two training jobs on uplinks that are oversubscribed two to one.
topology:
  leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4}
hosts:
  roce_mtu: 4096
traffic:
  - collective: {op: all_to_all, hosts: "h0-1, h4-5, h8-9, h12-13", size: 32MB, iterations: 2}
  - collective: {op: all_reduce, algorithm: halving_doubling, hosts: "h2-3, h6-7, h10-11, h14-15",
                 size: 32MB, iterations: 2}
