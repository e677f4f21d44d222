"""Telling folders whose changes may come from another machine, and so send no events and may share no locks."""

from __future__ import annotations

import re
from pathlib import Path

_REMOTE = re.compile(
    r"nfs\d?|cifs|smb\w*|9p|afs|ceph|lustre|gpfs|beegfs|virtiofs|vboxsf|davfs|fuse(?!blk|\.fuse-overlayfs).*"
)
MOUNTS = Path("/proc/mounts")


def remote_among(folders: set[str]) -> set[str]:
    """The folders that are on a network mount.

    That is known on Linux, and for UNC paths on Windows. Elsewhere such a folder is still polled, but the user is not
    told.
    """
    try:
        table = [line.split() for line in MOUNTS.read_text(errors="surrogateescape").splitlines()]
    except OSError:
        return {folder for folder in folders if folder.startswith("\\\\")}
    kinds = {Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1])): row[2] for row in table}

    def kind_of(folder: Path) -> str:
        return next((kinds[place] for place in (folder, *folder.parents) if place in kinds), "")

    return {folder for folder in folders if _REMOTE.fullmatch(kind_of(Path(folder)))}
