"""seatrial parse: a benchmark's output as a results table."""

import logging
import sys
from argparse import Namespace

from seatrial.parsers.decoding import read_content
from seatrial.parsers.recognition import find_runs
from seatrial.parsers.rows import rows_by_run
from seatrial.results.importing.outputs import known_formats, problems_in, unknown_format
from seatrial.system.axes import COLUMNS
from seatrial.util.messages import print_table

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> int:
    content, known = read_content(arguments.file), known_formats()
    if not (readings := find_runs(content.text, known, is_cut=content.is_cut)):
        raise unknown_format(arguments.file, known)
    rows = [row for rows in rows_by_run(readings) for row in rows]
    columns = list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
    if sys.stdout.isatty():
        columns = [name for name in COLUMNS if any(name in row for row in rows)]
    print_table(columns, [[row.get(name) for name in columns] for row in rows])
    for problem in (problems := problems_in(arguments.file, readings)):
        log.error("%s", problem)
    return 1 if problems else 0
