# PFC spreads congestion. With no controller, the incast into h4 pauses the links between the
# leaves, and so slows h3, whose flow goes to an idle host. See `limited_by` in flows.csv, and then
# run it again with --cc dcqcn.
topology:
  leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 4}
  uplink_speed: 400G
switches:
  asic: spectrum
hosts:
  cc: none
traffic:
  - flows: {from: h3, to: h5, size: 20MB}
  - flows: {from: h0-2, to: h4, size: 40MB}
