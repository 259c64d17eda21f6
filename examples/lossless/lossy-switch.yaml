# healthy.yaml, but someone has put one leaf into lossy mode.
topology:
  leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4}
  uplink_speed: 400G
switches:
  asic: spectrum-2
  config: nv set qos roce
hosts:
  tos: 106
nodes:
  leaf0: {config: nv set qos roce mode lossy}
traffic:
  - flows: {from: h4-15, to: h0, size: 2MB, qps: 4}
