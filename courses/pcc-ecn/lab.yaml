# One BlueField-3, with its two ports cabled together.
topology:
  loopback: {}
