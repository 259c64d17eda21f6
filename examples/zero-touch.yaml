# An incast on switches with no ECN and no PFC, held by RTT alone. After 5 ms the senders are told
# to aim for a shorter queue. Try the other variants too, such as --cc ztr-multipath-credits.
topology:
  leaf_spine: {leaves: 3, spines: 2, hosts_per_leaf: 8}
  uplink_speed: 400G
switches: {ecn: false, pfc: false}
hosts:
  cc: ztr
traffic:
  - flows: {from: h8-23, to: h0, size: 10MB}
commands:
  - {at: 5ms, params: {CONGESTION_DELAY_THRESHOLD: 8000}}
