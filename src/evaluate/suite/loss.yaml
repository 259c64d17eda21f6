# A dirty fibre on the congested link.
stop: 40ms
topology:
  star: {hosts: 9}
traffic:
  - flows: {from: h1-8, to: h0}
faults:
  - {link: [sw0, h0], drop: 0.01%}
