# A capture of about a million whole frames of every kind, for the audit to read.
stop: 80ms
topology:
  star: {hosts: 17}
traffic:
  - flows: {from: h1-16, to: h0, qps: 4}
faults:
  - {link: [sw0, h0], drop: 0.001%}
capture:
  - {at: "sw0:swp1", file: incast.pcap}
