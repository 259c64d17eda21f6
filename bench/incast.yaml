# The shortest paths there are, so a controller's share of the cost is at its largest.
stop: 1s
topology:
  star: {hosts: 17}
traffic:
  - flows: {from: h1-16, to: h0}
