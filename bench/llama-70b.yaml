# Llama 3.1 70B on 256 GPUs, laid out as in Google's recipe for A3 Ultra: some 6 billion packets.
skip: steady
topology:
  rail: {servers: 32, rails: 8, spines: 8}
  speed: 400G
hosts:
  roce_mtu: 4096
servers: {gpu: h200}
traffic:
  - training:
      model: llama-3.1-70b
      tp: 2
      pp: 4
      interleave: 20
      batch: 1024
      sequence: 8192
      precision: fp8
