# Twelve hosts send to one across a two-spine fabric, with everything set as it should be.
# dscp-0.yaml and lossy-switch.yaml are this with one fault each. For all three, try:
#   rocelab audit examples/lossless/healthy.yaml --trace
#   rocelab run examples/lossless/healthy.yaml
topology:
  leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4}
  uplink_speed: 400G
switches:
  asic: spectrum-2
  config: nv set qos roce
hosts:
  tos: 106
traffic:
  - flows: {from: h4-15, to: h0, size: 2MB, qps: 4}
