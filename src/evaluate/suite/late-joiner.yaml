# Three flows have filled a link when a fourth wants its share. Slowdown is the fourth's.
stop: 60ms
topology:
  star: {hosts: 5}
traffic:
  - flows: {from: h1-3, to: h0}
  - flows: {from: h4, to: h0, size: 20MB, start: 10ms}
