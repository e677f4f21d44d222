"""Where Memdesk keeps its own data."""

from __future__ import annotations

import os
import uuid
from datetime import datetime
from pathlib import Path

from platformdirs import user_data_path

from memdesk.model.errors import MemdeskError
from memdesk.storage.files.flushing import flush_to_disk


def find_home(home: str | os.PathLike[str] | None = None) -> Path:
    chosen = home or os.environ.get("MEMDESK_HOME") or user_data_path("memdesk", appauthor=False)
    return Path(chosen).expanduser().absolute()


def prepare_home(home: Path) -> None:
    """Make the folder, for its owner alone: the history holds copies of private memory."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(home.iterdir()):
            home.chmod(0o700)
    except OSError as error:
        raise MemdeskError(f"Memdesk cannot keep its data in {home}: {error.strerror}") from error


def keep_file(home: Path, store: str, data: bytes) -> str:
    """Save bytes that could be neither merged nor left in place, and say where they are."""
    prepare_home(home)
    (home / "kept").mkdir(mode=0o700, exist_ok=True)
    path = home / "kept" / f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}-{Path(store).name[-100:]}"
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        flush_to_disk(file.fileno())
    return str(path)
