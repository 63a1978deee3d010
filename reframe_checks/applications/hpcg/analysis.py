"""HPCG: its rate against the peak, and against HPL on the same cores."""

import pandas as pd

from seatrial.analyse.findings import Context, Frames, groups, in_unit
from seatrial.analyse.roles import with_role
from seatrial.analyse.sustained import whole_job_timings

from ...standard_codes import rating

FOR_TABLES = True
_ALIKE = ["toolchain", "nodes", "cores"]


def analyse(summary: pd.DataFrame, context: Context) -> Frames:
    dense = in_unit(with_role(whole_job_timings(context.machine), "dense_solver_rate"), "Gflop/s").dropna(
        subset="cores"
    )
    best = groups(dense[dense["value"] > 0], _ALIKE)["value"].max().rename("hpl").reset_index()
    rates = rating(summary, "flop_rate", context).merge(best, how="left", on=_ALIKE)
    return {"ratings": rates.assign(hpl_share=rates["value"] / rates["hpl"])}
