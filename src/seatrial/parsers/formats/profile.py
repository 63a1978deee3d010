"""The reports of seatrial's own profile library. The case is the program's name."""

from pathlib import PurePosixPath

from seatrial.parsers.formats._scanning import stated
from seatrial.parsers.measurement import OutputError
from seatrial.parsers.profile_figures import profile_figures
from seatrial.parsers.profile_names import BENCHMARK, PROFILED
from seatrial.parsers.profile_report import PREFIX, CutOffError, read_report, split_reports, without_reports
from seatrial.parsers.reading import Format, Reading


def _reading(bodies: list[str]) -> Reading:
    try:
        report = read_report(bodies)
    except CutOffError as error:
        return Reading(BENCHMARK, missing=str(error), flags=(PROFILED,))
    except OutputError as error:
        return Reading(BENCHMARK, failure=str(error), flags=(PROFILED,))
    job, figures = report.job, profile_figures(report)
    return Reading(
        BENCHMARK,
        figures,
        case=PurePosixPath(job.program).name,
        nodes=job.nodes,
        ppn=job.most_ppn if job.least_ppn == job.most_ppn else None,
        ranks=job.ranks,
        better=dict.fromkeys((figure.metric for figure in figures), "neither"),
        notes=stated(mpi=job.mpi, cpu=job.cpu or ""),
        flags=(PROFILED,),
    )


FORMAT = Format(
    BENCHMARK,
    "seatrial's profiles",
    lambda text: PREFIX in text,
    lambda text: list(map(_reading, split_reports(text))),
    remove=without_reports,
    lines={PREFIX: ""},
)
