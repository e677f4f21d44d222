"""Files that are packed with Zstandard."""

from __future__ import annotations

import io
import sys

from memdesk.model.errors import StoreError
from memdesk.model.limits import LARGEST_FILE, LONGEST_LINE, check_line_count, too_large

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SUFFIX = ".zst"
_MAGIC = b"\x28\xb5\x2f\xfd"
_BLOCK = 1 << 20
# Above the length at which a line is merely skipped.
_LONGEST_LINE = 2 * LONGEST_LINE


def is_packed(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def unpacked(location: str, data: bytes) -> bytes:
    """Unpack a Zstandard file.

    A few kilobytes can unpack to gigabytes, so it stops as soon as a limit is passed. Raises StoreError.
    """
    plain, lines, line_start = io.BytesIO(), 0, 0
    try:
        with zstd.open(io.BytesIO(data)) as file:
            while block := file.read(_BLOCK):
                plain.write(block)
                if line_ends := block.count(b"\n") or block.count(b"\r"):
                    lines, line_start = lines + line_ends, plain.tell()
                check_line_count(location, lines)
                if plain.tell() - line_start > _LONGEST_LINE:
                    raise StoreError(location, too_large(_LONGEST_LINE, "unpacks to a line of"))
                if plain.tell() > LARGEST_FILE:
                    raise StoreError(location, too_large(LARGEST_FILE, "unpacks to"))
    except (zstd.ZstdError, EOFError) as error:
        raise StoreError(location, f"is damaged or half written: {error}") from error
    return plain.getvalue()


def packed(data: bytes) -> bytes:
    return zstd.compress(data)
