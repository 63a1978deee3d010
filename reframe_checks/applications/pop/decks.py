"""POP's input: an ocean that needs no files, or the site's own."""

import re
from pathlib import Path

from ..fortran_codes import Value, namelist, site_text, with_values

# POP stops if one of these groups is absent, though its defaults serve.
_PLAIN_GROUPS = (
    "context grid vmix_rich tidal advect topostress baroclinic ice sw_absorption passive_tracers_on coupled "
    "forcing_ws forcing_pt_interior forcing_s_interior forcing_ap"
)


def _controls(ranks: int, steps: int) -> dict[str, dict[str, Value]]:
    return {
        "domain_nml": {"nprocs_clinic": ranks, "nprocs_tropic": ranks},
        "io_nml": {"lredirect_stdout": False},
        "time_manager_nml": {"stop_option": "nstep", "stop_count": steps},
        # The diagnostics after the last step show the simulated time and the answer.
        "diagnostics_nml": {"diag_global_freq_opt": "nstep", "diag_global_freq": steps},
    }


def ideal_deck(ranks: int, steps: int) -> str:
    """A wind-driven ocean, on the grid, continents and stratification that POP generates itself."""
    groups: dict[str, dict[str, Value]] = {f"{name}_nml": {} for name in _PLAIN_GROUPS.split()}
    groups |= {f"{name}_nml": {f"{name}_freq_opt": "never"} for name in ("restart", "tavg", "history", "float")}
    groups |= {
        "domain_nml": {
            "clinic_distribution_type": "cartesian",
            "tropic_distribution_type": "cartesian",
            "ew_boundary_type": "cyclic",
            "ns_boundary_type": "closed",
        },
        "time_manager_nml": {"runid": "ideal", "dt_option": "auto_dt", "time_mix_opt": "avgfit", "time_mix_freq": 17},
        "diagnostics_nml": {"diag_cfl_freq_opt": "never", "diag_transp_freq_opt": "never"},
        "movie_nml": {"movie_freq_opt": "never", "movie_fmt": "bin"},
        "init_ts_nml": {"init_ts_option": "internal"},
        "solvers": {"solverChoice": "pcg", "maxIterations": 2000},
        "vertical_mix_nml": {"vmix_choice": "rich", "bottom_drag": 1.225e-3},
        "hmix_nml": {"hmix_momentum_choice": "del2", "hmix_tracer_choice": "del2"},
        "hmix_del2u_nml": {"lauto_hmix": True},
        "hmix_del2t_nml": {"lauto_hmix": True},
        "state_nml": {"state_choice": "mwjf", "state_range_opt": "enforce"},
        "pressure_grad_nml": {"lbouss_correct": True},
        "forcing_shf_nml": {"shf_data_type": "none"},
        "forcing_sfwf_nml": {"sfwf_data_type": "none", "lfw_as_salt_flx": True},
    }
    for group, values in _controls(ranks, steps).items():
        groups[group] = groups.get(group, {}) | values
    return namelist(groups)


def site_deck(file: Path, ranks: int, steps: int) -> str:
    values = {name: value for group in _controls(ranks, steps).values() for name, value in group.items()}
    return with_values(site_text(file), values, str(file))


def site_inputs(folder: Path) -> dict[str, Path]:
    """The files that the deck names by a relative path. A link to an output would let the job overwrite the site's."""
    settings = re.findall(r"""(?m)^[^!\n]*?(\w+)\s*=\s*['"]([^'"\n]+?) *['"]""", site_text(folder / "pop_in"))
    paths = [Path(value) for name, value in settings if not re.search("(?i)out|log|pointer", name)]
    inside = [path for path in paths if not path.is_absolute() and ".." not in path.parts]
    return {str(path): folder / path for path in inside if (folder / path).is_file()}
