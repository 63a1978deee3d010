version: 1
description: What a full node costs an application, and what wins it back, after Wu, Taylor, Lively and Sharkawi.

defaults:
  repeats: 5

variants:
  block-2: {options: [--streaming, blocked, --block, 2]}
  block-4: {options: [--streaming, blocked, --block, 4]}
  block-8: {options: [--streaming, blocked, --block, 8]}
  block-16: {options: [--streaming, blocked, --block, 16]}
  unrolled: {options: [--streaming, unrolled]}
  fused: {options: [--streaming, fused]}

experiments:
  # The report explains the applications' gaps by these.
  - {benchmark: stream, ppn: doubling}
  - benchmark: pingpong
  - benchmark: imb
  - {benchmark: allreduce, cores: full, ppn: [quarter, half, full]}

  # One node's worth of ranks, from a node for each to all on one.
  - {benchmark: lbm, cores: full, ppn: doubling}
  - {benchmark: gtc, cores: power-of-two, ppn: doubling, repeats: 3}
  - {benchmark: gyro, cores: power-of-two, ppn: doubling, repeats: 3}
  # The same under the profile library, for the time in MPI and, where there are counters, the cache and TLB rates.
  - {benchmark: lbm, profile: true, cores: full, ppn: doubling, repeats: 1}
  - {benchmark: gtc, profile: true, cores: power-of-two, ppn: doubling, repeats: 1}
  - {benchmark: gyro, profile: true, cores: power-of-two, ppn: doubling, repeats: 1}

  - {benchmark: lbm, cores: full, ppn: half, binding: [compact, spread]}
  - {benchmark: gtc, nodes: 1, cores: half, binding: [compact, spread], repeats: 3}

  # The best block may change with the scale.
  - benchmark: lbm
    nodes: [1, full]
    most_nodes: 8
    variant: [plain, block-2, block-4, block-8, block-16, unrolled, fused]
