# May the ECN controller take the place of the card's own DCQCN?
candidate: {cc: ./ecn}
baseline: {cc: dcqcn}
scenarios: [scenarios/incast.yaml, scenarios/latecomer.yaml]
seeds: 2
require:
  - goodput_gbps >= 0.9 * baseline
  - fairness >= 0.95
  - drops <= 0
# SOLUTION BEGIN (9, gate) Add 'rollout': how you reach the hosts without the fabric, and who is called.
rollout:
  out_of_band: the BMC network
  escalation: whoever is on call for the fabric
# SOLUTION END
