# Sixteen hosts send to one, through a switch that marks and pauses.
stop: 100ms
topology:
  star: {hosts: 17}
traffic:
  - flows: {from: h1-16, to: h0}
