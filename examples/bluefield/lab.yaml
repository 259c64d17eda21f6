# One BlueField-3 with its two ports cabled together. docs/bluefield.md walks through it.
topology:
  loopback: {}
