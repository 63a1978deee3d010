"""The environment in which these tests start ranks, under Open MPI 4 and 5 and MPICH."""

import os

# Ranks may outnumber the cores, so none is bound, and one that waits must give way.
MPI_SETTINGS = {
    "PATH": os.environ["PATH"],
    "HOME": "/nonexistent",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "vader,self",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "MPIEXEC_TIMEOUT": "200",
}
