# A small data centre at 30% load, with an occasional incast on top.
# Compare controllers by their slowdown: --cc dcqcn, --cc hpcc, --cc controllers/rtt-aimd.
topology:
  leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 8}
  speed: 100G
  uplink_speed: 400G
traffic:
  - poisson:
      sizes: websearch
      load: 30%
      duration: 10ms
      incast: {senders: 16, size: 200KB, load: 2%}
