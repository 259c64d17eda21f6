# One of two uplinks fails under load, and its flows move to the other.
stop: 20ms
topology:
  leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}
traffic:
  - flows: {from: h0-3, to: h4-7}
faults:
  - {link: [leaf0, spine1], down: true, at: 5ms}
