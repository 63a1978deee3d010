version: 1
description: How placement, compilers, threads and the fabric change application speed, after Biswas and others.

# Each point runs on every toolchain of the system, which compares the compilers.

variants:
  # A second fabric: TCP between nodes, and shared memory within them.
  tcp:
    variables:
      UCX_TLS: tcp,sm,self
      FI_PROVIDER: tcp
      I_MPI_OFI_PROVIDER: tcp
      OMPI_MCA_pml: ob1
      OMPI_MCA_btl: tcp,vader,self  # Open MPI 5 takes `vader` for `sm`, and 4 knows only `vader`
      OMPI_MCA_coll_hcoll_enable: 0  # these two reach the fabric by themselves
      OMPI_MCA_coll_ucc_enable: 0

experiments:
  - {benchmark: hpcc, nodes: [1, full], most_nodes: 16, repeats: 1}
  - benchmark: dgemm
  - {benchmark: stream, ppn: [1, quarter, half, full]}
  - {benchmark: stream, ppn: [quarter, half], binding: "stride:2"}
  - {benchmark: stream, ppn: quarter, binding: "stride:4"}
  - {benchmark: rings, nodes: full, most_nodes: 16, variant: [plain, tcp]}

  # One, 4, 16 … ranks suit BT's squares and the others' powers of two.
  - {benchmark: npb, ppn: quadrupling}
  - {benchmark: npb, case: [cg-omp, ft-omp, mg-omp, bt-omp], threads: quadrupling}

  # Ranks × threads at equal cores, pinned and not.
  - {benchmark: npb-mz, cores: full, threads: quadrupling}
  - {benchmark: npb-mz, cores: full, threads: quadrupling, binding: none}
  - {benchmark: npb-mz, case: [bt-mz.E, sp-mz.E], nodes: 16, threads: [1, 4], repeats: 1}
  - {benchmark: zones, cores: full, threads: doubling}
  - {benchmark: zones, cores: full, threads: quadrupling, binding: none}
  - {benchmark: ins3d, cores: full, threads: quadrupling}
  - {benchmark: overflow-d, cores: full, threads: quadrupling}

  - {benchmark: md, nodes: quadrupling, most_nodes: 1024, scaling: weak}
  - {benchmark: zones, case: overflow-d, nodes: doubling, most_nodes: 8, variant: [plain, tcp]}
  - {benchmark: overflow-d, nodes: doubling, most_nodes: 8, variant: [plain, tcp]}
