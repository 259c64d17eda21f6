# 256 GPUs reduce 1 GB round a ring, and no two flows meet.
topology:
  rail: {servers: 32, rails: 8, spines: 8}
  speed: 400G
hosts:
  roce_mtu: 4096
traffic:
  - collective: {op: all_reduce, algorithm: ring, size: 1GB}
