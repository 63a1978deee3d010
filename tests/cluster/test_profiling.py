import subprocess

import pytest

from folders import REPOSITORY, rows_of
from testbed import folder_on


@pytest.mark.long
@pytest.mark.alone
def test_a_users_srun_is_profiled_on_every_node(cluster, tmp_path, shared_software):
    """Each step, each rank sends one double to its neighbour on the other node."""
    folder = folder_on(cluster, tmp_path, shared_software)
    subprocess.run(["mpicc.openmpi", REPOSITORY / "tests/importing/heat.c", "-o", folder.root / "heat"], check=True)
    folder.write("heat.in", "cells 64\nsteps 10\n")
    launch = ["srun", "--nodes=2", "--ntasks=2", "--mpi=pmix", "./heat", "heat.in"]
    variables = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "tcp,self", "SLURM_EXPORT_ENV": "OMPI_MCA_pml,OMPI_MCA_btl"}
    assert folder.seatrial("profile", "--", *launch, **variables).returncode == 0
    (row,) = rows_of(folder.seatrial("analyse", "profiles"))
    assert (row["nodes"], row["bytes_per_rank"], row["off_node_pct"]) == ("2", "80", "100")
