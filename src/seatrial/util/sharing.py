"""A project folder that its group may write belongs to the group, and so does all that seatrial makes in it."""

import atexit
import os
import stat
import struct
from contextlib import suppress
from pathlib import Path

_WRITTEN = ("results", "reports", "work", "config/baselines", ".snakemake")
_SHARED_FOLDER = stat.S_IRWXG | stat.S_ISGID
_ACL_ENTRY, _ACL_OWNING_GROUP = "<HHI", 4


def share_with_group(root: Path) -> None:
    """For this process and those that it starts."""
    if (group := _group_of(root)) is None:
        return
    # Only a umask reaches what Snakemake, ReFrame, the builds and the jobs write, also where they are killed.
    os.umask(os.umask(0o077) & ~stat.S_IRWXG)
    if group != os.getegid() and not root.stat().st_mode & stat.S_ISGID:
        # What is made within these will then inherit the group.
        for name in _WRITTEN:
            with suppress(OSError):
                (root / name).mkdir(parents=True)
    _share_folders(root, group)
    atexit.register(_share_folders, root, group)


def share_paths(root: Path, paths: list[Path]) -> None:
    """For new files and folders outside those that seatrial keeps writing to."""
    if (group := _group_of(root)) is not None:
        for path in paths:
            _share(path, group)


def _group_of(root: Path) -> int | None:
    """None unless it may write the folder, and this user is a member."""
    status = root.stat()
    rights = status.st_mode >> 3
    with suppress(OSError):
        # With an access list, the mode shows what named users may do, not what the group may.
        entries = struct.iter_unpack(_ACL_ENTRY, os.getxattr(root, "system.posix_acl_access")[4:])
        rights &= next(allowed for tag, allowed, _ in entries if tag == _ACL_OWNING_GROUP)
    return status.st_gid if rights & 0o7 == 0o7 and status.st_gid in (os.getegid(), *os.getgroups()) else None


def _share_folders(root: Path, group: int) -> None:
    """Brings along what was made before the project was shared, or in a folder that passes no group on."""
    for name in _WRITTEN:
        with suppress(OSError):
            status = (root / name).lstat()
            # Snakemake makes its folder before it reads the Snakefile.
            is_snakemakes = name == ".snakemake"
            if is_snakemakes or (status.st_gid, status.st_mode & _SHARED_FOLDER) != (group, _SHARED_FOLDER):
                _share_tree(root / name, group, even_private=is_snakemakes)


def _share_tree(path: Path, group: int, *, even_private: bool) -> None:
    """A folder comes last, so that it is shared only once all within it is."""
    with suppress(OSError):
        mode = path.lstat().st_mode
        if even_private or mode & stat.S_IRGRP:
            for child in path.iterdir() if stat.S_ISDIR(mode) else ():
                _share_tree(child, group, even_private=even_private)
            _share(path, group)


def _share(path: Path, group: int) -> None:
    """The group gets the owner's rights. Only the owner can give them, and nobody else gains any."""
    with suppress(OSError):
        status = path.lstat()
        if status.st_uid == os.geteuid() and not stat.S_ISLNK(status.st_mode):
            os.chown(path, -1, group)
            inherited = stat.S_ISGID * stat.S_ISDIR(status.st_mode)
            path.chmod(stat.S_IMODE(status.st_mode) | (status.st_mode & stat.S_IRWXU) >> 3 | inherited)
