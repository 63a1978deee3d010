import pytest

from seatrial.system.probe import probe_file


@pytest.fixture
def probe_text(tmp_path):
    """Probes a file with this content, under a name that gives no format away."""

    def probe(content):
        path = tmp_path / "saved"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return probe_file(path)

    return probe
