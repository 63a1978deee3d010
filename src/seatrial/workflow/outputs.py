"""Where the outputs of the Snakefile's rules lie."""

import json
from dataclasses import dataclass
from pathlib import Path

from seatrial.judge.output.files import JUNIT, VERDICT
from seatrial.report.cards import CARD, FILES
from seatrial.report.ownership import TABLE
from seatrial.report.sources import files_digest
from seatrial.util.files import write_atomically


@dataclass(frozen=True)
class Outputs:
    """Of one system."""

    folder: Path
    reports: Path

    @property
    def recovered(self) -> Path:
        return self.folder / "recovered"

    def manifest(self, toolchain: str) -> Path:
        return self.folder / "manifests" / f"{toolchain}.json"

    @property
    def run(self) -> Path:
        return self.folder / "run.json"

    def measured(self, toolchain: str, benchmark: str) -> Path:
        return self.folder / "measured" / toolchain / benchmark

    @property
    def results(self) -> Path:
        return self.folder / "results.json"

    @property
    def layout(self) -> Path:
        return self.folder / "layout.json"

    @property
    def published(self) -> Path:
        """Holds the digests of the files in reports/. It exists only while no rule has begun to renew them."""
        return self.folder / "published.json"

    @property
    def passed(self) -> Path:
        return self.folder / "passed"

    @property
    def report_files(self) -> list[Path]:
        return [self.reports / name for name in (TABLE, VERDICT, JUNIT, *FILES, CARD)]

    def published_digests(self) -> dict[str, str]:
        return {path.name: files_digest([path]) for path in self.report_files}


def write_json(path: Path, content: object) -> None:
    write_atomically(path, json.dumps(content, indent=2) + "\n")


def holds(path: Path, content: object) -> bool:
    try:
        return bool(json.loads(path.read_bytes()) == content)
    except (OSError, ValueError):
        return False
