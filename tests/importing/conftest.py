import csv
import io
import logging
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from seatrial import cli


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Runs a command in a new project folder, and gives its status, rows and messages."""
    monkeypatch.setattr(cli, "pause_gc", lambda: None)
    logger = logging.getLogger("seatrial")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["seatrial", *map(str, arguments)])
        status, printed = cli.main(), capsys.readouterr()
        return SimpleNamespace(status=status, rows=list(csv.DictReader(io.StringIO(printed.out))), said=printed.err)

    call("init", tmp_path)
    monkeypatch.chdir(tmp_path)
    return call


@pytest.fixture
def take(call):
    """Writes a file, imports it, and gives the outcome."""

    def take(name, content, *options):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        done = call("import", name, "--system", "old", *options)
        return done.rows[0]["outcome"] if done.rows else done.said

    return take
