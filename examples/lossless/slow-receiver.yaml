# h0 takes only 20 Gb/s, and its pauses spread back to the flow from h3 to h1, which is healthy.
# With -o DIR, the capture shows data, ACKs, CNPs and pauses at h0's switch port.
topology:
  leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 2}
switches:
  asic: spectrum
hosts:
  cc: none
traffic:
  - flows: {from: h2, to: h0, size: 8MB, qps: 2}
  - flows: {from: h3, to: h1, size: 16MB}
faults:
  - {host: h0, receive_rate: 20G}
capture:
  - {at: "leaf0:swp1", file: h0.pcap, until: 500us}
