# A lab of twelve BlueFields, card0 to card11, each with its two ports cabled together.
#
#   rocelab lab up examples/cards.yaml
#   rocelab fleet test-tutorial --lab
topology:
  loopback: {cards: 12}
