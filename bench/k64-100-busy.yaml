# The other 65,436 hosts should cost nothing once they are built.
topology:
  fat_tree: {k: 64}
traffic:
  - permutation: {hosts: h0-99, size: 100MB}
