stop: 100ms
topology:
  star: {hosts: 9}
switches: {asic: spectrum-2}
hosts: {tos: 162, dscp_priorities: {40: 3}}
traffic:
  - flows: {from: h1-8, to: h0}
