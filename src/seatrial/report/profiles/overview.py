"""Where each profiled run's time went, what it sent, and through which functions."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.phases import WHOLE_TIMES
from seatrial.analyse.profile import Profile, point_of_profile
from seatrial.analyse.profile_parts import Function
from seatrial.report import drawing, marks, wording
from seatrial.report.analyses import counters
from seatrial.report.analyses.application import layout, profile_name, shown_name
from seatrial.report.charts import results_data
from seatrial.report.document import Block, Cell, Column, Download, Figure, Finding, Findings, Table
from seatrial.report.downloads import as_csv
from seatrial.report.figures import spread
from seatrial.report.profiles import pictures
from seatrial.report.profiles.study import Study
from seatrial.report.series import select
from seatrial.report.tables import without_empty_columns
from seatrial.report.values import value_cell
from seatrial.util.grouping import grouped

MOST_ROWS = 12
_FUNCTION_ROWS, _LEAST_FUNCTIONS = 18, 3
_ROUTES = {"self": "To itself", "on_node": "Within nodes", "off_node": "Between nodes", "unknown": "Route unknown"}
_PARTS = ("Collectives", "Point-to-point and waiting", "Other or unnamed MPI calls", "Outside MPI")
_COUNTS_AS_POINT_TO_POINT = ("send", "recv", "wait", "test", "probe", "start", "put", "get", "accumulate", "neighbor")


def blocks(study: Study) -> Iterator[Block]:
    if not study.profiles:
        return
    yield _figure(study)
    findings = [time_finding(study, profile) for profile in study.featured]
    yield Findings([*findings, *_lacks(study)])
    yield _traffic_table(study)
    if (functions := _functions_table(study)).rows:
        yield functions
    if counted := [profile for profile in study.profiles if counters.rates(profile)]:
        yield _counters_table(study, counted)


def _counters_table(study: Study, counted: Sequence[Profile]) -> Table:
    times = {
        point_of_profile(each.key): each
        for metric in WHOLE_TIMES
        for each in select(study.timed, metric=metric, x=None)
    }
    rows = [
        [
            Cell(profile_name(each), study.remarks(each)),
            *counters.cells(each),
            Cell(value_cell(time).text, f"{time.key.metric.replace('_', ' ')}; {value_cell(time).note}")
            if (time := times.get(point_of_profile(each.key)))
            else Cell(),
        ]
        for each in spread(list(counted), MOST_ROWS)
    ]
    columns = [Column("Program", "prose"), *counters.COLUMNS, Column("Without the profiler", "number")]
    note = wording.sentences(counters.NOTE, study.left_out(len(rows)) * (len(rows) < len(counted)))
    return without_empty_columns(Table("Caches and TLB", columns, rows, note, _data(study)))


def function_name(name: str) -> str:
    return f"MPI_{name.capitalize()}"


def _share(profile: Profile, seconds: float) -> float:
    return seconds / (profile.mpi_seconds + profile.outside_seconds)


def _parts(profile: Profile) -> dict[str, float]:
    """In percent. Threads' times in MPI add up to more than passed, and are then scaled down to it."""
    collective = {each.function for each in profile.collectives}
    seconds = dict.fromkeys(_PARTS[:-1], 0.0)
    for function in profile.functions:
        is_paired = any(word in function.name for word in _COUNTS_AS_POINT_TO_POINT)
        seconds[_PARTS[0 if function.name in collective else 1 if is_paired else 2]] += function.seconds or 0
    seconds[_PARTS[2]] += max(profile.mpi_seconds - sum(seconds.values()), 0)
    scale = profile.mpi_share / (sum(seconds.values()) or 1)
    return {name: scale * own for name, own in seconds.items()} | {_PARTS[-1]: 100 - profile.mpi_share}


def _figure(study: Study) -> Figure:
    shown = study.shown(MOST_ROWS)
    rows = [(study.label(profile), _parts(profile)) for profile in shown]
    styles = dict(zip(_PARTS, marks.SHARES, strict=True))
    legend = {name: style for name, style in styles.items() if any(parts[name] >= 0.05 for _, parts in rows)}
    notes = [f"{wording.percent(profile.mpi_share / 100)} in MPI" for profile in shown]
    caption = wording.sentences("Under the profiler, on the mean rank.", study.left_out(len(shown)))
    picture = pictures.draw_shares(rows, styles, notes)
    return Figure("Where the time goes", caption, [picture], drawing.draw_legend(legend), _data(study))


def time_finding(study: Study, profile: Profile) -> Finding:
    text = f"It spends {wording.percent(profile.mpi_share / 100)} of its time in MPI ({study.noise(profile)})"
    if dearest := [each for each in profile.functions[:2] if each.seconds]:
        shares = (
            f"{wording.percent(_share(profile, each.seconds or 0))} in {function_name(each.name)}" for each in dearest
        )
        text += f", with {wording.listed(shares)}"
    text += "."
    waiting = _share(profile, (profile.busiest_outside_seconds or 0) - profile.outside_seconds)
    if waiting >= 0.02:
        text += f" The busiest rank works longer than the mean one by {wording.percent(waiting)} of the run."
    if len(own := study.by_name[profile.name]) > 1:
        least, *_, most = sorted(own, key=lambda each: each.mpi_share)
        ends = (f"{wording.percent(each.mpi_share / 100)} ({study.difference(each)})" for each in (least, most))
        text += f" Over its {len(own):,} profiles, the time in MPI goes from {' to '.join(ends)}."
    if is_shared := "oversubscribed" in profile.flags:
        text += " The ranks shared their cores, so much of that may be waiting for a core."
    return Finding(text, "caution" if is_shared else "fact", profile_name(profile), study.remarks(profile))


def _lacks(study: Study) -> Iterator[Finding]:
    alike = grouped((each for each in study.leading if each.lacks), lambda each: each.lacks)
    for lacks, own in list(alike.items())[:3]:
        subject = "This profile lacks" if len(own) == 1 else "These profiles lack"
        names = wording.listed(map(profile_name, own), 6)
        yield Finding(f"{subject} {'; '.join(lacks)}.".replace("`", ""), topic="Not recorded", scope=names)


def _traffic(profile: Profile) -> dict[str, float | None]:
    """Per rank and second. None where the profile does not tell."""
    figures: dict[str, float | None] = {}
    for route in _ROUTES:
        own = [each for each in profile.messages if each.route == route]
        is_known = bool(own) or (profile.origin == "seatrial" and route.endswith("_node"))
        figures[f"{route}_messages_per_s"] = sum(each.count for each in own) / profile.seconds if is_known else None
        figures[f"{route}_bytes_per_s"] = sum(each.bytes for each in own) / profile.seconds if is_known else None
    is_known = profile.origin == "seatrial" or bool(profile.collectives)
    calls, sent = sum(each.calls for each in profile.collectives), sum(each.bytes for each in profile.collectives)
    figures["collective_calls_per_s"] = calls / profile.seconds if is_known else None
    figures["collective_bytes_per_s"] = sent / profile.seconds if is_known else None
    return figures


def _data(study: Study) -> Download:
    rows = (
        study.columns(each)
        | {"seconds": each.seconds, "steps": each.steps, "mpi_pct": each.mpi_share}
        | {f"{name.lower().replace(' ', '_').replace('-', '_')}_pct": own for name, own in _parts(each).items()}
        | _traffic(each)
        | {f"{name}_pct": rate for name, rate in counters.rates(each).items()}
        for each in study.profiles
    )
    return as_csv(study.file("profiles"), rows)


def _traffic_table(study: Study) -> Table:
    def cell(count: float | None, size: float | None) -> Cell:
        if count is None:
            return Cell()
        return Cell(wording.number(count), wording.volume(size or 0, "/s")) if count else Cell("0")

    shown, rows = study.shown(MOST_ROWS), []
    for profile in shown:
        figures = list(_traffic(profile).values())
        window = f"{profile.steps:,} steps" if profile.steps else ""
        window += ", with set-up" * bool(window and profile.includes_setup)
        opening = [Cell(profile_name(profile), study.remarks(profile)), Cell(wording.duration(profile.seconds), window)]
        rows.append([*opening, *map(cell, figures[::2], figures[1::2])])
    titles = ("Profiled for", *_ROUTES.values(), "Collectives")
    columns = [Column("Program", "prose"), *(Column(title, "number") for title in titles)]
    note = "Messages sent or collectives called, with their bytes below. An empty cell is unknown, or does not apply."
    title, note = "Traffic, per rank and second", wording.sentences(note, study.left_out(len(shown)))
    return without_empty_columns(Table(title, columns, rows, note, _data(study)))


def _functions_table(study: Study) -> Table:
    def row(profile: Profile, function: Function) -> Sequence[Cell]:
        return [
            Cell(profile_name(profile)),
            Cell(function_name(function.name)),
            Cell("" if function.calls is None else wording.number(function.calls / profile.seconds)),
            Cell(wording.volume(function.bytes / profile.seconds, "/s") if function.bytes else ""),
            Cell("" if function.seconds is None else wording.percent(_share(profile, function.seconds))),
        ]

    most = max(_FUNCTION_ROWS // len(study.featured), _LEAST_FUNCTIONS)
    rows = [row(profile, function) for profile in study.featured for function in _telling(profile, most)]
    data = [
        study.columns(profile)
        | {"function": function_name(each.name), "calls": each.calls, "bytes": each.bytes, "seconds": each.seconds}
        | {"profiled_seconds": profile.seconds}
        for profile in study.profiles
        for each in profile.functions
    ]
    columns = [Column("Program", "prose"), Column("Function", "prose")]
    columns += [Column(title, "number") for title in ("Calls", "Sent", "Share of the time")]
    more = f"The CSV has all {len(data):,} rows." if len(data) > len(rows) else ""
    note = wording.sentences(
        "For the profiles of the findings above: the functions that take the most time, and the one that sends most.",
        more,
    )
    download = as_csv(study.file("profile-functions"), data)
    return Table("MPI functions, per rank and second", columns, rows, note, download)


def _telling(profile: Profile, most: int) -> Sequence[Function]:
    dearest = profile.functions[:most]
    sender = max(profile.functions, key=lambda each: each.bytes, default=None)
    return dearest if sender is None or sender in dearest else [*dearest[:-1], sender]


def others(study: Study) -> Iterator[Block]:
    """Such as a program's own timings from a run under mpiP."""
    known = {point_of_profile(profile.key) for profile in study.profiles}
    results = [each for each in study.profiled if point_of_profile(each.key) not in known]
    rows = [
        [
            Cell(shown_name(key.benchmark), ", ".join(filter(None, [key.system, key.case, layout(key)]))),
            Cell(key.metric.replace("_", " ")),
            value_cell(first),
        ]
        for first, *_ in grouped(results, lambda each: point_of_profile(each.key)).values()
        if (key := first.key)
    ][:MOST_ROWS]
    if rows:
        more = f"Shown are {len(rows)} of {len(results):,} series; the CSV has all." * (len(results) > len(rows))
        columns = [Column("Point", "prose"), Column("Metric"), Column("Median", "number")]
        note = wording.sentences("These hold no profile, and are no timings either.", more)
        yield Table("", columns, rows, note, results_data(study.file("under-a-profiler"), results))
