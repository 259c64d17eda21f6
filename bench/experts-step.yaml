# A mixture of experts' step on 16 GPUs. Each layer's experts are spread over two servers.
topology:
  rail: {servers: 4, rails: 4, servers_per_leaf: 2, spines: 2}
  speed: 400G
hosts:
  roce_mtu: 4096
traffic:
  - training: {model: mixtral-8x7b, layers: 4, pp: 2, ep: 8, batch: 512, sequence: 4096}
