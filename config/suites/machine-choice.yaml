version: 1
description: The figures that tell machines apart, and applications to hold them against, after Bhatelé and others.

# Run it on each machine, and copy the stores together: the comparison report sets them side by side,
# and `seatrial advise` ranks them for a profile.

experiments:
  # The measured roofline.
  - benchmark: dgemm
  - {benchmark: stream, ppn: [doubling, full]}

  - benchmark: pingpong
  - benchmark: exchange
  - {benchmark: wocon, nodes: full, most_nodes: 1024}
  - {benchmark: wicon, nodes: full, most_nodes: 1024}
  - {benchmark: rings, nodes: full, most_nodes: 1024}
  - benchmark: overlap
  # Advice prices a collective at the nearest of these node counts.
  - {benchmark: barrier, nodes: quadrupling, most_nodes: 256}
  - {benchmark: allreduce, nodes: quadrupling, most_nodes: 256}
  - {benchmark: collectives, nodes: quadrupling, most_nodes: 256}
  - {benchmark: noise, nodes: full, most_nodes: 64, ppn: [1, all-but-one, full]}

  # These run anywhere: md is the open counterpart of NAMD, and lbm, like MILC and DNS, is bound by memory.
  - {benchmark: md, nodes: quadrupling, most_nodes: 64, scaling: strong}
  - {benchmark: lbm, nodes: quadrupling, most_nodes: 256, scaling: weak}

  - {benchmark: namd, nodes: quadrupling, most_nodes: 64}
  - {benchmark: milc, nodes: quadrupling, most_nodes: 256, ppn: power-of-two, scaling: weak, size: [256, 4096]}
  - {benchmark: dns, nodes: quadrupling, most_nodes: 64, ppn: power-of-two}
  # The same ranks with half of each node idle.
  - {benchmark: milc, cores: power-of-two, nodes: 2, scaling: weak, size: [256, 4096]}
  - {benchmark: dns, cores: power-of-two, nodes: 2}

  # A profile of each at a small scale. Its timed twin above sets measurement beside prediction.
  - {benchmark: md, profile: true, nodes: quadrupling, most_nodes: 4, scaling: strong}
  - {benchmark: lbm, profile: true, nodes: quadrupling, most_nodes: 4, scaling: weak}
  - {benchmark: namd, profile: true, nodes: quadrupling, most_nodes: 4}
  - {benchmark: milc, profile: true, nodes: quadrupling, most_nodes: 4, ppn: power-of-two, scaling: weak, size: 4096}
  - {benchmark: dns, profile: true, nodes: quadrupling, most_nodes: 4, ppn: power-of-two}
