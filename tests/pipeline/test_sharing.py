"""Several real users in one project folder."""

import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path
from shlex import quote

import pytest

from folders import BIN, REPOSITORY, Folder, rows_of, wait_until
from puppetry import Puppetry

GROUP, FIRST, SECOND, THIRD, STRANGER = range(61000, 61005)
TABLE = "system,benchmark,metric,value,unit\nother,app,time,{},s\n"


class Shared(Folder):
    """Its commands run as `user`, whose own group is not the project's."""

    def __init__(self, home, mode, umask):
        self.home, self.umask, self.user = home, umask, FIRST
        super().__init__(home / "unused", cluster=self)
        self.root = home / "project"
        self.store = type(self.store)(self.root / "results")
        self.root.mkdir()
        os.chown(self.root, FIRST, GROUP)
        self.root.chmod(mode)
        assert self.seatrial("init", ".").returncode == 0
        self.puppets = Puppetry(self)
        (home / "diary").touch()
        toolchains = {"own": {"source": "embedded", "packages": self.puppets.packages}}
        self.system("box", {"node": {"cores": 1}, "toolchains": toolchains})
        self.suite(self.puppets.entry("good", repeats=3))
        (home / "diary").chmod(0o666)

    def command(self, *argv):
        own = self.home / str(self.user)
        own.mkdir(mode=0o700, exist_ok=True)
        os.chown(own, self.user, self.user)
        groups = "--clear-groups" if self.user == STRANGER else f"--groups={GROUP}"
        user = ["setpriv", f"--reuid={self.user}", f"--regid={self.user}", groups]
        variables = [f"HOME={own}", f"TMPDIR={own}", f"XDG_CACHE_HOME={own}", f"USER=u{self.user}"]
        script = "\n".join(["set -e", *self._opening(), f"umask {self.umask}", 'exec "$@"'])
        return ["unshare", "--mount", "sh", "-c", script, "sh", *user, "env", *variables, *map(str, argv)]

    def _opening(self):
        """The interpreter may lie in root's home. Only this command's mount namespace gets a way to it."""
        needed = sorted({Path(sys.base_prefix).resolve(), BIN.parent.resolve(), REPOSITORY})
        closed = {each for path in needed for each in path.parents if not each.stat().st_mode & stat.S_IXOTH}
        for number, top in enumerate(each for each in closed if not closed & {*each.parents}):
            (real := self.home / f"closed-{number}").mkdir(exist_ok=True)
            yield f"mount --rbind {quote(str(top))} {real}; mount -t tmpfs -o mode=755 none {quote(str(top))}"
            for path in (path for path in needed if path.is_relative_to(top)):
                source, target = quote(str(real / path.relative_to(top))), quote(str(path))
                yield f"mkdir -p {target}; mount --rbind {source} {target}"

    def by(self, user):
        self.user = user
        return self

    def made(self):
        return [path for path in self.root.rglob("*") if path.lstat().st_uid != 0 and not path.is_symlink()]


@pytest.fixture
def home():
    if os.geteuid() or subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs root, to act as other users")
    # Only their owner may enter pytest's own folders.
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.mark.parametrize(
    ("mode", "umask"),
    [
        (0o770, "077"),
        *(pytest.param(*each, marks=pytest.mark.long) for each in [(0o2770, "077"), (0o775, "022"), (0o2775, "022")]),
    ],
)
def test_each_member_of_the_group_can_carry_on_the_work_of_the_others(home, mode, umask):
    folder = Shared(home, mode, umask)
    assert folder.by(SECOND).snakemake("--config", "label=first").returncode == 0
    assert folder.by(FIRST).seatrial("run", "--label", "second").returncode == 0
    assert folder.by(THIRD).seatrial("baseline", "--run", "first").returncode == 0
    assert folder.by(SECOND).seatrial("baseline", "--run", "second", "--note", "again").returncode == 0
    # The value has too few digits for a go.
    assert folder.by(THIRD).reframe("-r", SEATRIAL_LABEL="third").returncode == 3
    for user in (THIRD, FIRST):
        (home / f"{user}.csv").write_text(TABLE.format(user))
        assert folder.by(user).seatrial("import", home / f"{user}.csv").returncode == 0
        assert folder.seatrial("report").returncode == 0
    assert {row["label"] for row in rows_of(folder.by(SECOND).seatrial("export"))} == {"first", "second", "third", ""}
    assert {path.stat().st_gid for path in folder.made()} == {GROUP}
    assert not any(path.stat().st_mode & (0o007 if umask == "077" else 0o002) for path in folder.made())

    assert folder.seatrial("export", "--out", out := home / str(SECOND) / "own.csv").returncode == 0
    assert stat.S_IMODE(out.stat().st_mode) == 0o666 & ~int(umask, 8)


def test_a_killed_run_is_kept_from_another_user_while_it_lives_and_collected_afterwards(home):
    folder = Shared(home, 0o770, "077")
    folder.suite(folder.puppets.entry("held", "good"))
    with folder.started("seatrial", "run") as process:
        folder.puppets.wait_for("held")
        refused = folder.by(SECOND).seatrial("run")
        assert (refused.returncode, f"process {process.pid}" in refused.stderr) == (2, True)
        process.kill()
        process.wait()
        with folder.started("seatrial", "run") as restart:
            wait_until(lambda: "collecting 1 job" in restart.stderr_file.read_text(), "the restart")
            folder.puppets.release()
            assert folder.finish(restart).returncode == 0
    assert folder.puppets.outcomes() == [("good", "ok"), ("held", "ok")]
    assert folder.puppets.launches() == ["good", "held"]
    assert list(folder.root.glob("work/workflow/*/scratch")) == []


@pytest.mark.parametrize(("mode", "umask"), [(0o700, "077"), (0o755, "022")])
def test_a_private_project_stays_private_and_says_why(home, mode, umask):
    folder = Shared(home, mode, umask)
    (home / "t.csv").write_text(TABLE.format(1))
    assert folder.seatrial("import", home / "t.csv").returncode == 0
    assert not any(path.stat().st_mode & int(umask, 8) for path in folder.made())
    (home / "t.csv").write_text(TABLE.format(2))
    for user in (SECOND, STRANGER):
        done = folder.by(user).seatrial("import", home / "t.csv", "--run", "another")
        assert (done.returncode, f"belongs to user {FIRST}" in done.stderr) == (2, True)
    for done in (folder.snakemake(), folder.reframe("-r")) if mode & stat.S_IXOTH else ():
        assert (done.returncode, f"group {FIRST}" in done.stderr) == (2, True)


def test_a_project_is_shared_later_and_a_folder_that_cannot_be_read_is_not_passed_over(home):
    folder = Shared(home, 0o750, "022")
    for user in (FIRST, SECOND):
        (home / f"{user}.csv").write_text(TABLE.format(user))
    folder.seatrial("import", home / f"{FIRST}.csv")
    folder.root.chmod(0o770)
    folder.seatrial("export")
    assert folder.by(SECOND).seatrial("import", home / f"{SECOND}.csv").returncode == 0
    (folder.root / "results" / "other").chmod(0o700)
    done = folder.seatrial("export")
    assert (done.returncode, "results/other" in done.stderr) == (2, True)
