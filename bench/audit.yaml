# 11,664 hosts, each of which may send to any other.
topology:
  fat_tree: {k: 36}
traffic:
  - poisson: {sizes: websearch, load: 30%, duration: 1ms}
