# So many flows that their results outweigh the fabric.
topology:
  leaf_spine: {leaves: 8, spines: 8, hosts_per_leaf: 8}
traffic:
  - poisson: {sizes: 4KB, load: 30%, duration: 5ms}
