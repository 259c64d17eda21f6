# The benchmark gives it its traffic, controllers and faults, and runs each mix in full and skipping.
topology:
  rail: {servers: 4, rails: 4, servers_per_leaf: 2, spines: 2}
  speed: 400G
hosts:
  roce_mtu: 4096
  nic_params: {ack_timeout: 1ms}
convergence: {detection: 10us, withdrawal: 200us, restoration: 2ms}
traffic:
  - permutation: {size: 1GB}
