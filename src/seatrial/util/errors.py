"""Errors that reach the user as one message, with no traceback."""

import difflib
import errno
import grp
import logging
import os
import pwd
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

INTERRUPTED = 130


class SeatrialError(Exception):
    """Something went wrong that the message explains."""

    exit_status = 1


class UsageError(SeatrialError):
    """Bad input or use."""

    exit_status = 2


def nearest_choice(given: str, choices: Iterable[str]) -> str:
    """A hint that names the closest valid choice, then all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if not by_lower_case:
        return "there is none to choose from"
    closest = difflib.get_close_matches(given.lower(), by_lower_case, n=1, cutoff=0)[0]
    hint = f"did you mean '{by_lower_case[closest]}'?"
    return hint if len(by_lower_case) == 1 else f"{hint} (choices: {', '.join(sorted(by_lower_case.values()))})"


def unknown(kind: str, given: str, choices: Iterable[str]) -> str:
    return f"unknown {kind} '{given}'; {nearest_choice(given, choices)}"


def why_denied(path: Path) -> str:
    """The file or folder that keeps this user from reading or writing the path, and what would help; or nothing."""
    present = [each for each in (*reversed(path.absolute().parents), path.absolute()) if os.path.exists(each)]  # noqa: PTH110
    last = present[-1]
    needs = [*((each, os.X_OK, "enter") for each in present if each.is_dir()), (last, os.R_OK, "read")]
    needs += [(last if last.is_dir() else last.parent, os.W_OK, "write"), (last, os.W_OK, "write")]
    for place, right, verb in needs:
        if not os.access(place, right):
            status = place.stat()
            owner, group = _name(pwd.getpwuid, status.st_uid), _name(grp.getgrgid, status.st_gid)
            is_member = status.st_gid in (os.getegid(), *os.getgroups())
            return (
                f"you may not {verb} {place}, which belongs to user {owner} and group {group} "
                f"({stat.filemode(status.st_mode)}){'' if is_member else ', and you are not in that group'}. "
                "To share a project, its owner runs `chgrp -R GROUP . && chmod -R g+rwX .` in it"
            )
    return ""


def _name(look_up: Callable[[int], tuple[object, ...]], number: int) -> object:
    try:
        return look_up(number)[0]
    except KeyError:
        return number


def explained(action: Callable[[], int | None]) -> int:
    """The action's exit status. An expected error becomes a message."""
    log = logging.getLogger("seatrial")
    try:
        return action() or 0
    except SeatrialError as error:
        log.error("%s", error)
        return error.exit_status
    except OSError as error:
        cause = why_denied(Path(error.filename)) if isinstance(error, PermissionError) and error.filename else ""
        log.error("%s", f"{error.filename}: {cause or error.strerror}" if error.filename else error)
        return 1 if error.errno in (errno.ENOSPC, errno.EDQUOT) else 2
    except KeyboardInterrupt:
        return INTERRUPTED
