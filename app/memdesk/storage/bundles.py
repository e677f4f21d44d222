"""A bundle: a zip of files, with a manifest that lists their SHA-256 sums."""

from __future__ import annotations

import hashlib
import io
import json
import os
import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import IO, cast

from memdesk.model.errors import StoreError
from memdesk.model.limits import LARGEST_FILE, is_too_deep, too_large
from memdesk.model.values import Fields
from memdesk.storage.files.swap import temporary_beside

VERSION = 1
MANIFEST = "manifest.json"
# The most bytes that a manifest may have. A real one takes about 400 for each file.
_MANIFEST_BASE, _MANIFEST_PER_FILE = 1 << 20, 2048
_SQLITE_HEADER = b"SQLite format 3\0"


def pack(folder: Path, manifest: Fields, target: Path) -> None:
    """Write a bundle. The manifest's `files` each have a `path` in `folder`. `target` appears whole or not at all."""
    names = Counter([MANIFEST, "SHA256SUMS", *(entry["path"] for entry in manifest["files"])])
    if twice := [name for name, count in names.items() if count > 1]:
        raise StoreError(str(target), f"would hold two files named {twice[0]}, so it was not written")
    files = [{**entry, "sha256": _sum((folder / entry["path"]).open("rb"))} for entry in manifest["files"]]
    with (
        written_whole(target) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as bundle,
    ):
        bundle.writestr(MANIFEST, json.dumps({**manifest, "version": VERSION, "files": files}, indent=2))
        bundle.writestr("SHA256SUMS", "".join(f"{entry['sha256']}  {entry['path']}\n" for entry in files))
        for entry in files:
            bundle.write(folder / entry["path"], entry["path"])


@contextmanager
def written_whole(target: Path) -> Iterator[Path]:
    temporary = temporary_beside(target)
    try:
        temporary.touch(mode=0o600)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise StoreError(str(target), f"cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _sum(file: IO[bytes]) -> str:
    with file:
        return hashlib.file_digest(cast("io.BufferedReader", file), "sha256").hexdigest()


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Fields]]:
    try:
        with zipfile.ZipFile(path) as bundle:
            yield bundle, _read_manifest(path, bundle)
    except OSError as error:
        raise StoreError(error.filename or str(path), f"cannot be used: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError, RuntimeError) as error:
        raise StoreError(str(path), f"is damaged, or no bundle of Memdesk's ({error})") from error


def _read_manifest(path: Path, bundle: zipfile.ZipFile) -> Fields:
    """Read a bundle's manifest. Raises ValueError for one that Memdesk cannot have written."""
    members = bundle.infolist()
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("it is not packed with Deflate")  # the other methods unpack without a bound on memory
    size = bundle.getinfo(MANIFEST).file_size
    if size > _MANIFEST_BASE + _MANIFEST_PER_FILE * len(members):
        raise ValueError(f"its manifest unpacks to {size >> 20:,} MB, far too large for the files in it")
    with bundle.open(MANIFEST) as file:
        manifest = json.loads(file.read(size))
    if not isinstance(manifest, dict) or is_too_deep(manifest) or not isinstance(manifest.get("version"), int):
        raise ValueError("its manifest is nested too deeply, or has no version")
    if manifest["version"] > VERSION:
        raise StoreError(str(path), "was made by a newer Memdesk. Upgrade Memdesk")
    if not isinstance(manifest.get("files"), list):
        raise ValueError("its manifest has no list of files")
    for number, entry in enumerate(manifest["files"], 1):
        for key in ("path", "store", "format", "sha256"):
            if not (isinstance(entry, dict) and isinstance(entry.get(key), str)):
                raise ValueError(f"file {number} of its manifest has no text for “{key}”")
    return manifest


def _check_sizes(path: Path, bundle: zipfile.ZipFile, names: list[str], folder: Path) -> None:
    """Check the files' sizes before anything is unpacked. A database may have any size for which there is room."""
    sizes = {name: bundle.getinfo(name).file_size for name in names}
    for name, size in sizes.items():
        if size > LARGEST_FILE:
            with bundle.open(name) as file:
                if file.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
                    raise StoreError(str(path), too_large(LARGEST_FILE, f"holds {name}, which unpacks to"))
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if (needed := sum(sizes.values())) > shutil.disk_usage(nearest).free:
        raise StoreError(str(path), f"unpacks to {needed >> 20:,} MB, and {nearest} has less room. Nothing was written")


def manifest_of(path: Path) -> Fields:
    with _opened(path) as (_, manifest):
        return manifest


def unpack(path: Path, folder: Path) -> Fields:
    """Unpack a bundle and return its manifest.

    Nothing is written unless every checksum is right, and every path is free and inside the folder.
    """
    with _opened(path) as (bundle, manifest):
        folder, targets = folder.resolve(), {}
        _check_sizes(path, bundle, [entry["path"] for entry in manifest["files"]], folder)
        for entry in manifest["files"]:
            name, target = entry["path"], folder / entry["path"]
            is_plain = not (PureWindowsPath(name).anchor or "\\" in name or ".." in name.split("/"))
            if not (is_plain and target.resolve().is_relative_to(folder)) or target in targets:
                raise StoreError(str(path), f"names a file outside the folder, or one twice: {name}")
            if os.path.lexists(target) or any(above.is_file() for above in target.parents):
                raise StoreError(str(target), "is in the way; restore into another folder. Nothing was written")
            if _sum(bundle.open(name)) != entry["sha256"]:
                raise StoreError(str(path), f"has been altered: the sum of {name} does not hold. Nothing was written")
            targets[target] = name
        if any(target == folder or not targets.keys().isdisjoint(target.parents) for target in targets):
            raise StoreError(str(path), "names one path as both a file and a folder. Nothing was written")
        for target, name in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            with bundle.open(name) as source, target.open("xb") as copy:
                shutil.copyfileobj(source, copy)
        return manifest
