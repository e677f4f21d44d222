"""Whose a file is and who may use it. A file that Memdesk writes must stay within its agent's reach."""

from __future__ import annotations

import os
import stat
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from memdesk.model.values import Fields
from memdesk.storage.files.sharing import status_of

_ACL = "system.posix_acl_access"
_READ, _READ_AND_WRITE = 0o4, 0o6


@dataclass(frozen=True)
class Permissions:
    """Who owns a file, and who may use it. None stands for what is not known."""

    mode: int | None = None
    owner: int | None = None
    group: int | None = None
    # The extended attributes, in hexadecimal. The ACL is one of them.
    attributes: dict[str, str] | None = None

    @classmethod
    def of(cls, path: Path) -> Permissions:
        status = status_of(path)
        return cls(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, _attributes_of(path))

    @classmethod
    def from_json(cls, stored: Fields) -> Permissions:
        """Other keys are ignored. The history of an earlier release has only the mode."""
        return cls(**{field.name: stored.get(field.name) for field in fields(cls)})

    def as_json(self) -> Fields:
        return asdict(self)

    def for_file_in(self, folder: Path) -> Permissions:
        """In another user's folder, what is not known follows the folder, so that this user can write the file."""
        status = folder.stat()
        if self.owner is not None or not _is_another_users(status):
            return self
        mode = (status.st_mode & 0o664) | 0o600 if self.mode is None else self.mode
        return replace(self, mode=mode, owner=status.st_uid, group=status.st_gid)

    def give_to(self, descriptor: int) -> None:
        """Give a file these permissions, as far as this user and the file system can.

        It takes a descriptor, so that no link can lead it to another file.
        """
        if sys.platform != "win32":
            if self.owner is not None and self.group is not None:
                for owner in (-1, self.owner):  # only root may give a file away, but the group may still be set
                    with suppress(OSError):
                        os.chown(descriptor, owner, self.group)
            if self.attributes is not None:
                _set_attributes(descriptor, self.attributes)
            if self.mode is not None:
                with suppress(OSError):
                    os.chmod(descriptor, self.mode)

    def lost_in(self, given: Permissions) -> list[str]:
        """What a file that was to have these permissions did not get, in words."""
        lost = [name for name in ("owner", "group") if getattr(self, name) not in (None, getattr(given, name))]
        for name, value in (self.attributes or {}).items():
            # The system sets its security labels itself.
            if value != (given.attributes or {}).get(name) and not name.startswith("security."):
                lost.append("ACL" if name == _ACL else f"attribute {name}")
        return lost

    def shut_out_by(self, given: Permissions) -> str | None:
        """Who could use a file with these permissions, and cannot use it with those that it was `given`."""
        if self.mode is None or self.owner is None:
            return None
        by_owner, by_group, by_all = (self.mode >> shift & _READ_AND_WRITE for shift in (6, 3, 0))
        keeps_group = given.group == self.group
        if not keeps_group and by_group & _READ & ~by_all:
            return "group"
        if self.owner in (0, given.owner):
            return None
        # With an ACL, the group's bits are only an upper limit.
        is_in_group = keeps_group and _ACL not in (self.attributes or {}) and self.group in _groups_of(self.owner)
        return "owner" if by_owner & ~(by_group if is_in_group else by_all) else None


def make_folders(folder: Path) -> None:
    """Make a folder and any missing parents. A folder that is made in another user's folder is given to that user."""
    missing = [each for each in (folder, *folder.parents) if not each.is_dir()]
    for each in reversed(missing):
        try:
            each.mkdir()
        except FileExistsError:
            if each.is_dir():
                continue
            raise
        if sys.platform != "win32" and _is_another_users(above := each.parent.stat()):
            descriptor = os.open(each, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                Permissions((above.st_mode & 0o2775) | 0o700, above.st_uid, above.st_gid).give_to(descriptor)
            finally:
                os.close(descriptor)


def is_own(folder: Path) -> bool:
    return not _is_another_users(folder.stat())


def _is_another_users(folder: os.stat_result) -> bool:
    """Whether a folder belongs to another user. A sticky folder, such as /tmp, is everyone's."""
    if sys.platform == "win32":
        return False
    return folder.st_uid != os.geteuid() and not folder.st_mode & stat.S_ISVTX


def _groups_of(user: int) -> list[int]:
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):
            account = pwd.getpwuid(user)
            return os.getgrouplist(account.pw_name, account.pw_gid)
    return []


def _attributes_of(path: Path) -> dict[str, str]:
    found: dict[str, str] = {}
    if sys.platform == "linux":
        with suppress(OSError):  # a file system without them
            for name in os.listxattr(path):
                with suppress(OSError):
                    found[name] = os.getxattr(path, name).hex()
    return found


def _set_attributes(descriptor: int, attributes: dict[str, str]) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.removexattr(descriptor, _ACL)  # the folder's default, which the old file may not have had
        for name, value in attributes.items():
            with suppress(OSError):
                os.setxattr(descriptor, name, bytes.fromhex(value))
