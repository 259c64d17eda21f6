# A dense model's step on 32 GPUs. It has few layers, but a real job's pipeline and micro-batches.
topology:
  rail: {servers: 8, rails: 4, servers_per_leaf: 4, spines: 4}
  speed: 400G
hosts:
  roce_mtu: 4096
traffic:
  - training: {model: llama-3.1-8b, layers: 8, tp: 2, pp: 4, interleave: 2, batch: 256, sequence: 8192}
