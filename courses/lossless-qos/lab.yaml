# Two spines and four leaves, with four hosts on each leaf: h0-3 on leaf0, h4-7 on leaf1, and so on.
topology:
  leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4}
  speed: 100G
switches:
  asic: spectrum-2
  config: nv unset qos roce   # As they come from the factory.
