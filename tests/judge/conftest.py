import pytest

from histories import History


@pytest.fixture
def history(tmp_path, monkeypatch):
    history = History(tmp_path / "project")
    monkeypatch.chdir(history.project.root)
    return history
