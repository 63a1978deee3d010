"""The lines with which an ordinary ReFrame test's scripts begin, and what they tell of the job afterwards.

They write to a file of their own, since the test's sanity function may count the lines of its output.
"""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from seatrial.parsers.measurement import OutputError
from seatrial.plan.ordinary import ELAPSED, IGNORE_EXIT_STATUS
from seatrial.plan.point import PlannedPoint
from seatrial.results.store.formats import Row
from seatrial.run.transcript import MARKERS, Transcript

_CLOCK = re.compile(r"^@seatrial clock (\d+\.\d+)$", re.MULTILINE)
_FAILED = re.compile(r"^@seatrial failed (\d+) (.*)$", re.MULTILINE)
_HOSTS = re.compile(r"^@seatrial hosts ([\w.:+,\[\]-]+)$", re.MULTILINE)
_READY = "@seatrial ready"
_REPEAT_STATUS = "( exit $? )"


def preamble(script: Path, setup: Sequence[str], hosts: str) -> list[str]:
    """`hosts` is a shell word for the job's nodes.

    The script runs itself in a subshell, so that it gives its exit status even after `exec` or a trap of the test's.
    """
    return [
        "if [[ ! ${seatrial_markers:-} ]]; then",
        f"    seatrial_markers={shlex.quote(str(script.with_suffix(MARKERS)))} SECONDS=0",
        f'    echo "@seatrial hosts {hosts}" >"$seatrial_markers"',
        '    ( . "$0" )',
        "    status=$?",
        """    printf '@seatrial clock %s\\n@seatrial end %s seconds %s\\n' "$(date +%s.%N)" $status $SECONDS """
        '>>"$seatrial_markers"',
        "    exit $status",
        "fi",
        *(f"{{ {command}\n}} || exit" for command in setup),
        f"""printf '@seatrial modules %s\\n{_READY}\\n@seatrial clock %s\\n' "${{LOADEDMODULES:-}}" "$(date +%s.%N)" """
        '>>"$seatrial_markers"',
        # ReFrame passes a job whose program fails after it has printed the expected text.
        # A file that it sources counts as one command, like a script that it starts.
        "seatrial_depth=${#BASH_SOURCE[@]}",
        """trap 'case ${#BASH_SOURCE[@]} in "$seatrial_depth") """
        """echo "@seatrial failed $? $BASH_COMMAND" >>"$seatrial_markers";; esac' ERR""",
    ]


def with_status_shown(command: str) -> str:
    """The trap does not see `a` fail in `a && b`. A here-document or an open line may go on in the next command."""
    is_hidden = "&&" in command and "<<" not in command and not command.endswith(("\\", "&", "|"))
    return f"{command}\n{_REPEAT_STATUS}" if is_hidden else command


def hosts_of(transcript: Transcript) -> str:
    return found[1] if (found := _HOSTS.search(transcript.stdout)) else ""


def require_clean_exit(transcript: Transcript, *, ignore_status: bool) -> None:
    if transcript.exit_status is None:
        raise OutputError("the job was cut off" if transcript.has_started else "the job left no output")
    command, status = "its script", transcript.exit_status
    if _READY not in transcript.stdout:
        command = "the toolchain's set-up"
    elif ignore_status:
        return
    elif failed := _FAILED.search(transcript.stdout):
        command = "its executable" if failed[2] == _REPEAT_STATUS else f"`{failed[2][:200]}`"
        status = int(failed[1])
    elif not status:
        return
    raise OutputError(": ".join(filter(None, [f"{command} ended with exit status {status}", transcript.complaint])))


def examine_test(planned: PlannedPoint, transcript: Transcript) -> tuple[Row, ...]:
    """Raises OutputError unless the job ran to its end, and none of its commands failed."""
    require_clean_exit(transcript, ignore_status=IGNORE_EXIT_STATUS in planned.settings)
    start, end = map(float, _CLOCK.findall(transcript.stdout)[-2:])
    seconds = round(max(end - start, 0), 6)
    return (Row(metric=ELAPSED.name, value=seconds, unit=ELAPSED.unit, repeat=0, better=ELAPSED.better),)
