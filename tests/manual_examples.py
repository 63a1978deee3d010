"""The code blocks of the manual. One that starts with a comment that is only a path is a file of a project."""

import re
from typing import NamedTuple

from folders import REPOSITORY


class Block(NamedTuple):
    page: str
    language: str
    text: str

    @property
    def path(self):
        found = re.match(r"(?:#|//|\{#) ([\w./-]+\.\w+)(?: #\})?\n", self.text)
        return found and found[1]


BLOCKS = [
    Block(page.name, *found)
    for page in (REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md")))
    for found in re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text())
]


def copy_examples(folder, *words):
    """Writes the example files whose path holds one of the words into the project folder."""
    chosen = [block for block in BLOCKS if block.path and any(word in block.path for word in words)]
    assert all(any(word in block.path for block in chosen) for word in words)
    for block in chosen:
        folder.write(block.path, block.text)
