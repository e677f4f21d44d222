"""What the git repository around a file knows of it. The repository is only read, and git need not be installed."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memdesk.model.errors import StoreError
from memdesk.storage.files.sharing import read_shared
from memdesk.storage.files.versions import file_version, unchanged

if TYPE_CHECKING:
    from dulwich.repo import Repo

# By repository and file: the version of git's index that was last read, and what it said.
_KNOWN: dict[tuple[str, Path], tuple[str, float]] = {}


class GitTraces(NamedTuple):
    has_content: bool = False  # a commit, a stash or the staging area holds exactly these bytes
    checked_out: float = 0.0  # the file's modification time when git last checked it out or staged it


def git_traces(path: Path, *, read_content: bool) -> GitTraces:
    """What the nearest git repository knows of a file. Raises StoreError if there is one and it cannot be read."""
    try:
        root = next(filter(_is_work_tree, path.parents), None)
        if root is None:
            return GitTraces()
        from dulwich.repo import Repo  # only here, as it is slow to import

        with Repo(root) as repository:
            has_content = read_content and _has_content(repository, path)
            return GitTraces(has_content, _checked_out(repository, path.relative_to(root)))
    except Exception as error:  # dulwich has errors of many kinds
        raise StoreError(str(path), f"is in a git repository that cannot be read ({type(error).__name__})") from error


def _is_work_tree(folder: Path) -> bool:
    """In a linked worktree and in a submodule, `.git` is a file that points to the repository."""
    return (folder / ".git").is_file() or (folder / ".git/HEAD").is_file()


def _has_content(repository: Repo, path: Path) -> bool:
    from dulwich.objects import Blob, ObjectID

    data = read_shared(path)
    # Most repositories hold some empty file, and a store is empty for a moment while an agent rewrites it.
    return bool(data) and ObjectID(Blob.from_string(data).get_id(repository.object_format)) in repository.object_store


def _checked_out(repository: Repo, relative: Path) -> float:
    """A large index takes a second to read, so the answer is kept until it changes."""
    version = file_version(repository.index_path())
    known_version, checked_out = _KNOWN.get((repository.path, relative), (None, 0.0))
    if not unchanged(version, known_version):
        checked_out = _read_index(repository, relative)
        _KNOWN[repository.path, relative] = (version, checked_out)
    return checked_out


def _read_index(repository: Repo, relative: Path) -> float:
    from dulwich.index import IndexEntry

    index, name = repository.open_index(), os.fsencode(relative.as_posix())
    if name not in index:
        return 0.0
    entry = index[name]
    if not isinstance(entry, IndexEntry):  # a merge has left it in conflict, and then the entry has no time
        return Path(repository.index_path()).stat().st_mtime
    seconds, nanoseconds = entry.mtime if isinstance(entry.mtime, tuple) else (entry.mtime, 0)
    return seconds + nanoseconds / 1e9
