# A busy fabric of BlueField-3 NICs: many flows, most of them uncongested.
topology:
  leaf_spine: {leaves: 20, spines: 4, hosts_per_leaf: 16}
  uplink_speed: 400G
traffic:
  - poisson: {sizes: websearch, load: 30%, duration: 5ms}
