# Short flows that share queues with long ones.
topology:
  leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 8}
  uplink_speed: 400G
traffic:
  - poisson: {sizes: websearch, load: 50%, duration: 4ms}
