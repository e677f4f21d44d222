"""Files that are packed with Zstandard."""

from __future__ import annotations

import io
import sys

from memdesk.model.errors import StoreError
from memdesk.model.limits import LARGEST_FILE, too_large

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SUFFIX = ".zst"


def unpacked(location: str, data: bytes) -> bytes:
    """Raises StoreError."""
    try:
        with zstd.open(io.BytesIO(data)) as file:
            plain = file.read(LARGEST_FILE + 1)
    except (zstd.ZstdError, EOFError) as error:
        raise StoreError(location, f"is damaged or half written: {error}") from error
    if len(plain) > LARGEST_FILE:
        raise StoreError(location, too_large(LARGEST_FILE, "unpacks to"))
    return plain


def packed(data: bytes) -> bytes:
    return zstd.compress(data)
