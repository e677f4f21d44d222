"""Looks for what is left of a text in every byte of a folder. It shares no code with Memdesk's own search."""

import base64
import binascii
import io
import re
import sqlite3
import sys
import tempfile
import unicodedata
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def remains(text, *folders, length=8):
    """The files that hold any `length` letters of the text in a row, whatever their case."""
    text = _plain(text)
    runs = {text[start : start + length] for start in range(max(1, len(text) - length + 1))}
    found = []
    for path in sorted(path for folder in folders for path in folder.rglob("*") if path.is_file()):
        readings = (reading for data in _unpacked(path.read_bytes(), path) for reading in _readings(data))
        if any(run in reading for reading in readings for run in runs):
            found.append(path.name)
    return found


def _plain(text):
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def _readings(data):
    wide = [data[offset:].decode(codec, "ignore") for codec in ("utf-16-le", "utf-16-be") for offset in (0, 1)]
    for text in (data.decode("utf-8", "ignore"), data.decode("cp1252", "ignore"), *(wide if 0 in data else ())):
        text = re.sub(r"\\+u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
        yield _plain(re.sub(r"\\+[nrt]", " ", text).replace("\\", "").replace("\0", ""))


def _unpacked(data, path=None):
    """The bytes, and all that is packed inside them at any depth."""
    yield data
    inner = []
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            inner = [archive.read(name) for name in archive.namelist()]
    elif data.startswith(b"\x28\xb5\x2f\xfd"):
        inner = [zstd.decompress(data)]
    elif data.startswith(b"SQLite format 3"):
        inner = _cells(data, path)
    else:
        with suppress(zlib.error):
            inner = [zlib.decompress(data)]
        for coded in re.findall(rb'"(?:bytes|blob)": ?"([A-Za-z0-9+/=]+)"', data):
            with suppress(binascii.Error):
                inner.append(base64.b64decode(coded))
    for each in inner:
        yield from _unpacked(each)


def _cells(data, path):
    if not path:  # an older SQLite cannot open a database from bytes
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "copy.db")).write_bytes(data)
            return _cells(data, path)
    with closing(sqlite3.connect(path)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage").fetchall()
        cells = [cell for (table,) in tables for row in database.execute(f'SELECT * FROM "{table}"') for cell in row]
    return [cell.encode() if isinstance(cell, str) else cell for cell in cells if isinstance(cell, str | bytes)]
