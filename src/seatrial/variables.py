"""Which environment variables are recorded: those that affect performance, and never a secret."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

_FAMILIES = (
    *("OMP", "GOMP", "KMP", "OMPI_MCA", "PMIX_MCA", "PRTE_MCA", "HYDRA", "MPICH", "MPIR_CVAR", "I_MPI", "MV2", "MVP"),
    *("UCX", "UCC", "HCOLL", "FI", "PSM2", "PSM3", "OPENBLAS", "GOTO", "MKL", "BLIS", "HUGETLB", "MALLOC"),
)
# These globs and the regular expression mean the same to Python and to bash, which applies them inside jobs.
RECORDED = (*(f"{name}_*" for name in _FAMILIES), "LD_PRELOAD", "GLIBC_TUNABLES", "SLURM_MPI_TYPE", "SLURM_MEM_BIND")
SECRET = "(^|_)((API)?KEY|TOKEN|AUTH)(_|$)|SECRET|PASSW|CREDENTIAL|PRECONDITION_TRANSPORTS"


def is_secret(name: str) -> bool:
    return bool(re.search(SECRET, name.upper()))


def performance_variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in sorted(environment.items())
        if any(fnmatchcase(name, glob) for glob in RECORDED) and not is_secret(name)
    }
