"""A bundle: a zip of files, with a manifest that lists their SHA-256 sums."""

from __future__ import annotations

import hashlib
import io
import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import IO, cast

from memdesk.model.errors import StoreError
from memdesk.model.values import Fields
from memdesk.storage.swap import temporary_beside

VERSION = 1
MANIFEST = "manifest.json"


def pack(folder: Path, manifest: Fields, target: Path) -> None:
    """The manifest's `files` each have a `path` in `folder`. `target` appears whole or not at all."""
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
            manifest = json.loads(bundle.read(MANIFEST))
            if manifest["version"] > VERSION:
                raise StoreError(str(path), "was made by a newer Memdesk. Upgrade Memdesk")
            yield bundle, manifest
    except OSError as error:
        raise StoreError(error.filename or str(path), f"cannot be used: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError, RuntimeError) as error:
        raise StoreError(str(path), f"is damaged, or no bundle of Memdesk's ({error})") from error


def manifest_of(path: Path) -> Fields:
    with _opened(path) as (_, manifest):
        return manifest


def unpack(path: Path, folder: Path) -> Fields:
    """Returns the manifest. Nothing is written unless every sum holds and every place is free and inside the folder."""
    with _opened(path) as (bundle, manifest):
        folder, targets = folder.resolve(), {}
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
        for target, name in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            with bundle.open(name) as source, target.open("xb") as copy:
                shutil.copyfileobj(source, copy)
        return manifest
