"""Where things are: in the user's project folder, and in the installed package."""

from dataclasses import dataclass
from pathlib import Path

from seatrial.errors import UsageError
from seatrial.text import printable

_PACKAGE = Path(__file__).resolve().parent
# The workflow, checks, templates, suites and kernels. A wheel carries them in the layout of a checkout.
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
# By what trips over them. Spaces, apostrophes, braces, % and any letters are fine.
_FORBIDDEN = {"$`": "ReFrame would expand", '"#;\\\n\t': "CMake cannot build under", ":": "splits search paths"}
_FORBIDDEN_IN_BUNDLE = _FORBIDDEN | {"[]|": "CMake cannot build under", ",": "splits the linker's options"}


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def here(cls) -> "Project":
        """The folder that the command was started in."""
        root = Path.cwd()
        if not cls(root).exists:
            raise UsageError(f"{root} is not a project folder; change to one, or make one with `seatrial init DIR`")
        return cls(root)

    def require_usable_paths(self) -> None:
        """For building and measuring. Results can be read and reported on in any folder."""
        for what, folder, forbidden in (
            ("project folder", self.root.resolve(), _FORBIDDEN),
            ("installation of seatrial", BUNDLE, _FORBIDDEN_IN_BUNDLE),
        ):
            if printable(str(folder)) != str(folder):
                raise UsageError(f"{folder}: this path is not plain UTF-8 text; put the {what} elsewhere")
            for signs, cause in forbidden.items():
                if sign := next((sign for sign in signs if sign in str(folder)), None):
                    raise UsageError(f"{folder}: this path holds {sign!r}, which {cause}; put the {what} elsewhere")

    @property
    def exists(self) -> bool:
        return (self.root / "Snakefile").is_file() and (self.root / "config" / "reframe.py").is_file()

    @property
    def applications(self) -> Path:
        return self.root / "config" / "applications"

    @property
    def systems(self) -> Path:
        return self.root / "config" / "systems"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def starts(self) -> Path:
        return self.work / "starts"

    def layers(self, relative: str) -> list[Path]:
        """The project's own copy of a file or folder, then the installed one; only those that exist."""
        paths = dict.fromkeys(base.resolve() / relative for base in (self.root, BUNDLE))
        return [path for path in paths if path.exists()]
