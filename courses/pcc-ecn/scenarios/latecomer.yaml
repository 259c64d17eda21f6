# Three flows have filled a link when a fourth wants its share.
stop: 100ms
topology:
  star: {hosts: 5}
traffic:
  - flows: {from: h1-3, to: h0}
  - flows: {from: h4, to: h0, start: 10ms}
