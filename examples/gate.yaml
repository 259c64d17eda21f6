# May DCQCN with a faster recovery be rolled forward?
#
#   rocelab gate examples/gate.yaml -o out/gate
candidate: {cc: dcqcn, params: {rpg_ai_rate: 10, rpg_hai_rate: 100}}   # or a folder of PCC code
baseline: {cc: dcqcn}
scenarios: standard
seeds: 5
require:
  - goodput_gbps >= 0.95 * baseline
  - slowdown.p99 <= 1.2 * baseline
  - drops <= 0
rollout:
  first_hosts: 5%
  out_of_band: BMC network
  escalation: fabric on-call
