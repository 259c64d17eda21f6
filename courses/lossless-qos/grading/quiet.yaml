topology:
  star: {hosts: 2}
traffic:
  - flows: {from: h1, to: h0, size: 1KB}
