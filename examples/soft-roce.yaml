# Three Linux machines with Soft-RoCE: rocelab lab up examples/soft-roce.yaml
# Emulated guests are a thousand times slower than a card, so the links are too, and the
# thresholds and the controller's clocks are scaled to match.
topology:
  star: {hosts: 4}
  speed: 20Mbps
switches:
  config: |
    nv set qos roce
    nv set qos congestion-control default-global traffic-class 3 min-threshold 12288
    nv set qos congestion-control default-global traffic-class 3 max-threshold 98304
hosts:
  cc: ../controllers/ecn-aimd
  params: {CUT_INTERVAL: 30000000, STEP: 16384, STEP_INTERVAL: 20000000, MIN_RATE: 131072}
nodes:
  h0-2: {nic: soft-roce}   # h3 is a modelled card.
