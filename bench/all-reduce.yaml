# A ring of 1,024 hosts. Every link is busy, and every rank waits on its neighbour.
topology:
  fat_tree: {k: 16}
traffic:
  - collective: {op: all_reduce, algorithm: ring, size: 4MiB}
