"""From the text of a CSV file to its cells, whatever its separator and whatever stands above its header."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from seatrial.util.errors import UsageError
from seatrial.util.limits import MOST_COLUMNS, MOST_TITLE_ROWS
from seatrial.util.text import visible

TOP = 2**16
"""The header lies within this many characters."""
_DELIMITERS = ",;\t|"


def column_name(label: object) -> str:
    return visible(str(label)).strip().lower()


@dataclass(frozen=True)
class CsvFile:
    source: str
    header: list[str]
    delimiter: str
    body: str
    first_line: int

    @classmethod
    def of(cls, text: str, source: str, expected: Sequence[str]) -> "CsvFile":
        """The header is the line that names most of `expected`."""
        top = list(islice(io.StringIO(text[:TOP], newline=""), MOST_TITLE_ROWS + 1)) or [""]
        headers = {
            (line, delimiter): next(csv.reader([content], delimiter=delimiter, skipinitialspace=True), [])
            for line, content in enumerate(top)
            for delimiter in _DELIMITERS
        }
        line, delimiter = max(headers, key=lambda choice: len({*map(column_name, headers[choice])} & {*expected}))
        return cls(source, headers[line, delimiter], delimiter, text[sum(map(len, top[: line + 1])) :], line + 2)

    @property
    def names(self) -> set[str]:
        return {*map(column_name, self.header)}

    def place(self, row: int) -> str:
        return f"{self.source}:{next(islice(self._records(), row, None))[0]}"

    def frame(self) -> pd.DataFrame:
        if len(self.header) > MOST_COLUMNS:
            raise UsageError(f"{self.source}: has more than {MOST_COLUMNS:,} columns, which is the limit")
        frame = self._read_quickly()
        if frame is None:
            rows = [record for _, record in self._records()]
            frame = pd.DataFrame(rows, columns=range(len(self.header)), dtype="string")
        return frame.set_axis(self.header, axis="columns")

    def _read_quickly(self) -> pd.DataFrame | None:
        """None where the text has a fault, or quotes that pyarrow may have misread."""
        has_quotes = '"' in self.body
        if has_quotes and self.delimiter + ' "' in self.body[:TOP]:
            return None
        labels = [str(index) for index in range(len(self.header))]
        try:
            # pandas' own reader would pad a line that was cut short.
            table = pyarrow.csv.read_csv(
                io.BytesIO(self.body.encode()),
                pyarrow.csv.ReadOptions(column_names=labels, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=True, invalid_row_handler=self._if_blank
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(labels, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        frame: pd.DataFrame = table.to_pandas(types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get)
        # A quote that is not closed swallows the rows after it.
        swallowed = rf"[\r\n](?:[^\r\n{self.delimiter}]*[{self.delimiter}]){{{len(labels) - 1}}}"
        return None if has_quotes and any(frame[name].str.contains(swallowed).any() for name in labels) else frame

    def _if_blank(self, row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.replace(self.delimiter, "").strip() else "skip"

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """With their line numbers. This is slow."""
        lines = io.StringIO(self.body, newline="")
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        start = self.first_line
        try:
            for record in reader:
                if len(record) == len(self.header):
                    yield start, record
                elif "\0" in "".join(record):
                    cause = "the file is damaged, or is not UTF-8 text"
                    raise UsageError(f"{self.source}:{start}: holds NUL bytes; {cause}")
                elif "".join(record).strip():
                    advice = "; a decimal comma or a comma in a text needs quotes around it"
                    is_split = len(record) > len(self.header) and self.delimiter == ","
                    problem = f"{len(record)} cells, but the header has {len(self.header)}{advice * is_split}"
                    raise UsageError(f"{self.source}:{start}: {problem}")
                start = self.first_line + reader.line_num
        except csv.Error as error:
            raise UsageError(f"{self.source}:{start}: a quote is not closed where its cell ends ({error})") from None
