# Sixteen senders on one switch, long enough for a controller to settle.
topology:
  star: {hosts: 17}
traffic:
  - flows: {from: h1-16, to: h0, size: 10MB}
