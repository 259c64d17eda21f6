# Each host sends to the one opposite, and static routes make them all go clockwise. Every link of
# the ring then waits for the next, until the PFC watchdog steps in. To see it never end:
#   rocelab run examples/lossless/deadlock.yaml --set 'switches.config=nv set qos roce'
topology:
  file: ring.dot
switches:
  asic: spectrum
  config: |
    nv set qos roce
    nv set interface swp2-3 qos pfc-watchdog state enable
hosts:
  cc: none
routes:
  - {at: sw0, to: h2, via: sw1}
  - {at: sw1, to: h3, via: sw2}
  - {at: sw2, to: h0, via: sw3}
  - {at: sw3, to: h1, via: sw0}
traffic:
  - flows: {from: h0, to: h2, size: 8MB, qps: 2}
  - flows: {from: h1, to: h3, size: 8MB, qps: 2}
  - flows: {from: h2, to: h0, size: 8MB, qps: 2}
  - flows: {from: h3, to: h1, size: 8MB, qps: 2}
