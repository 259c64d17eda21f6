# 65,536 hosts, all sending at once.
topology:
  fat_tree: {k: 64}
traffic:
  - permutation: {size: 64KB}
