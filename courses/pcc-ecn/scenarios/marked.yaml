# The loopback, with every packet marked for the first 20 ms.
stop: 20ms
topology:
  loopback: {}
traffic:
  - flows: {from: ns1, to: ns0}
faults:
  - {link: [ns1, ns0], mark: 100%, until: 20ms}
