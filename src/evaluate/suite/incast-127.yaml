# A burst from a whole fabric, far more than a switch can hold.
topology:
  leaf_spine: {leaves: 8, spines: 4, hosts_per_leaf: 16}
  uplink_speed: 400G
traffic:
  - flows: {from: h1-127, to: h0, size: 1MB}
