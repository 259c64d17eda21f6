# The incast again, on a switch that nobody has told to mark.
stop: 100ms
topology:
  star: {hosts: 17}
switches: {ecn: false}
traffic:
  - flows: {from: h1-16, to: h0}
