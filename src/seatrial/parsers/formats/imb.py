"""The Intel MPI Benchmarks. Each table is a run of its own, whose case is the benchmark's name in lower case."""

import re
from dataclasses import replace

from seatrial.parsers.formats._scanning import (
    COUNT,
    CTIME,
    END,
    WORD,
    abort_in,
    find,
    find_count,
    local_time,
    measured,
    number,
    pieces,
    stated,
    whole_lines,
)
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.reading import Format, Reading
from seatrial.parsers.split_lines import ROW

_BANNER = r"^ *#\s+(?:Intel ?\(R\)|PALLAS) MPI Benchmarks?(?: Suite)? V?(\d[^,\n]*)"
_RUN = re.compile(rf"\A|{_BANNER}", re.MULTILINE)
_TABLE = re.compile(r"^ *# Benchmarking (\S+) *\n(?=(?:[^#\n]*\n){0,16} *#)", re.MULTILINE)
_HEADER = re.compile(r"^ *(?:Group +)?(?:#bytes +)?#rep\S* .*\n", re.MULTILINE)
_END = "All processes entering MPI_Finalize"
_WRONG = re.compile(r"^\d+: Error \w+,|Error: restored buffer", re.MULTILINE)
_SKIPPED = re.compile(r"^ *(?:\d+ +)?(\d+) +(?:time-out|out-of-mem|int-overflow)", re.MULTILINE)
_COLUMNS = {
    "t[usec]": ("latency", "us", 1),
    "t_avg[usec]": ("latency", "us", 1),
    "t_min[usec]": ("latency_min", "us", 1),
    "t_max[usec]": ("latency_max", "us", 1),
    "t_ovrl[usec]": ("overall", "us", 1),
    "t_pure[usec]": ("pure_comm", "us", 1),
    "t_CPU[usec]": ("compute", "us", 1),
    "overlap[%]": ("overlap", "%", 1),
    "Msg/sec": ("message_rate", "Mop/s", 1e-6),
}
_MEBIBYTE = 2**20 / 1e6
CHECKED = "-checked"
"""Ends the case of a build with -DCHECK, whose times include the checking."""
_HEADINGS = rf"(?: +(?:#repetitions|\w+\[(?:usec|%)\]|Mbytes/sec|Msg/sec|defects))+{END}"
_LINES = {
    "MPI Benchmark": r"(?:s| Suite) V?\d[^,\n]*, .*part",
    "# Date": f" +:{CTIME}",
    "# Benchmarking ": WORD + END,
    "#processes": rf" = \d+(?: \(threads: \d+\))?{END}",
    "# (": r" *\d+ (?:groups of \d+ processes|additional process)",
    "MODE: ": f"(?:NON-)?AGGREGATE{END}",
    "#bytes": _HEADINGS,
    "#repetitions": _HEADINGS,
    ROW: rf"\d+(?: +\d+)*(?: +(?:\d+\.\d\d|nan|inf))+(?: +\d+)?{END}",
}


def _recognises(text: str) -> bool:
    return bool(re.search(_BANNER, text, re.MULTILINE) or (_TABLE.search(text) and _HEADER.search(text)))


def _read(text: str) -> list[Reading]:
    return [reading for run in pieces(text, _RUN) if _recognises(run) for reading in _read_run(run)]


def _read_run(run: str) -> list[Reading]:
    version = find(_BANNER, run)
    run, end, _ = run.partition(_END)
    common = Reading(
        "imb",
        time=local_time(find(r"^ *# Date +:(.*)", run)),
        better={"overlap": "higher"},
        notes=stated(version=version),
    )
    tables = pieces(whole_lines(run), _TABLE)
    rows = [_rows(table) for table in tables]
    if _WRONG.search(run) or any(row.get("defects", "0").strip("0.") for table in rows for row in table):
        return [replace(common, failure="IMB found defects in the data that it received")]
    if end and (unfit := next(filter(None, map(_unfit_row, tables)), "")):
        return [replace(common, failure=f"a row does not fit the headings of its table: {unfit}")]
    if not end and (failure := abort_in(run)):
        return [replace(common, failure=failure)]
    in_mebibytes = _counts_mebibytes([row for table in rows for row in table], version)
    prefix = "p2p-" if "P2P part" in run else ""
    readings = [
        replace(
            _table_facts(common, table, prefix),
            measurements=[value for row in own for value in _values(row, table, in_mebibytes=in_mebibytes)],
        )
        for table, own in zip(tables, rows, strict=True)
    ]
    # The first versions print no mark at their end.
    if end or (version.startswith(("2.", "3.0")) and readings and readings[-1].measurements):
        return [reading for reading in readings if reading.measurements] or [common]
    if not readings:
        return [replace(common, missing="all results")]
    return [*readings[:-1], replace(readings[-1], missing=f"all after the last line of {readings[-1].case}")]


def _rows(table: str) -> list[dict[str, str]]:
    if not (header := _HEADER.search(table)):
        return []
    columns = header[0].split()
    cells = (COUNT if column.startswith(("#", "Group")) else r"-?(?:[\d.]+|nan|inf)" for column in columns)
    row = re.compile(rf"^ *{' +'.join(cells)} *$", re.MULTILINE)
    return [dict(zip(columns, line.split(), strict=True)) for line in row.findall(table, header.end())]


def _unfit_row(table: str) -> str:
    header = _HEADER.search(table)
    rows = re.findall(r"(?m)^ *\d+(?: +[\d.]+)+ *$", table[header.end() :]) if header else []
    return next((" ".join(row.split()) for row in rows if header and len(row.split()) != len(header[0].split())), "")


def _table_facts(common: Reading, table: str, prefix: str) -> Reading:
    mode = find(r"MODE: (\S+)", table)
    case = prefix + "-".join(filter(None, [find(_TABLE.pattern, table), mode])).lower()
    groups = find_count(r"\( (\d+) groups of", table) or 1
    return replace(
        common,
        case=case + CHECKED * bool(re.search(r"#rep.* defects", table)),
        ranks=find_count(r"#processes = (\d+)", table) or groups * (_group_size(table) or 0) or None,
        threads=find_count(r"\(threads: (\d+)\)", table),
        notes=common.notes
        | stated(
            waiting_ranks=find(r"\( *(\d+) additional process", table),
            skipped_bytes=" ".join(_SKIPPED.findall(table)),
        ),
    )


def _group_size(table: str) -> int | None:
    return find_count(r"groups of (\d+) processes", table)


def _counts_mebibytes(rows: list[dict[str, str]], version: str) -> bool:
    """Older versions mean 2²⁰ bytes by "Mbytes". A row shows it, as its rate is 1, 2 or 4 messages over its time."""
    for row in reversed(rows):
        time, rate = number(row.get("t_max[usec]") or row.get("t[usec]", "")), number(row.get("Mbytes/sec", ""))
        if time > 1 and rate > 1 and (size := number(row.get("#bytes", ""))) > 0:
            for unit in (1, _MEBIBYTE):
                if any(abs(rate * unit * time / size / messages - 1) < 0.015 for messages in (1, 2, 4)):
                    return unit != 1
    return version.startswith(("2.", "3.", "4."))


def _values(row: dict[str, str], table: str, *, in_mebibytes: bool) -> list[Measurement]:
    axes = {"bytes": row.get("#bytes"), "x": _group_size(table), "notes": stated(group=row.get("Group", ""))}
    columns: dict[str, list[tuple[str, str, float]]] = {name: [figure] for name, figure in _COLUMNS.items()}
    columns["Mbytes/sec"] = [("bandwidth", "GB/s", 1e-3)]
    if in_mebibytes:
        # The figure that old papers quote stays beside the converted one.
        columns["Mbytes/sec"] = [("bandwidth", "GB/s", _MEBIBYTE * 1e-3), ("bandwidth_as_printed", "MiB/s", 1)]
    return [
        value
        for column, cell in row.items()
        for metric, unit, scale in columns.get(column, [])
        for value in measured(metric, number(cell) * scale, unit, least=0 if unit == "%" else 1e-300, **axes)
    ]


FORMAT = Format("imb", "Intel MPI Benchmarks (IMB)", _recognises, _read, lines=_LINES)
