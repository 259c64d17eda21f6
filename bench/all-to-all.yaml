# 128 hosts each send 64 KB to every other: 16,256 flows at once.
topology:
  fat_tree: {k: 12}
traffic:
  - collective: {op: all_to_all, hosts: h0-127, size: 8192000}
