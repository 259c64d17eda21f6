# Sixteen hosts each send 2 MB to one, through a single switch.
topology:
  star: {hosts: 17}
  speed: 100G
traffic:
  - flows: {from: h1-16, to: h0, size: 2MB}
