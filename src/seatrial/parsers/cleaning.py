"""Taking out what terminals, launchers and editors add to a program's output."""

import re

from seatrial.parsers.labels import without_labels
from seatrial.parsers.notices import without_chatter
from seatrial.util.text import visible


def plain(text: str) -> str:
    """Without colour codes, and with Unix line ends."""
    return re.sub(r"\r+\n?", "\n", visible(text))


def clean(text: str, *, eager: bool = False) -> str:
    """Also without rank labels and schedulers' chatter. Notices of a kill or abort stay."""
    return "".join(map(without_chatter, without_labels(plain(text), eager=eager).splitlines(keepends=True)))
