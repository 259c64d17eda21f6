# healthy.yaml, but the application forgot its traffic class. Every switch still looks right.
topology:
  leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4}
  uplink_speed: 400G
switches:
  asic: spectrum-2
  config: nv set qos roce
hosts:
  tos: 0
  nic_params: {sets_ect: false}   # As Soft-RoCE. A ConnectX sets the ECN bits by itself.
traffic:
  - flows: {from: h4-15, to: h0, size: 2MB, qps: 4}
