"""The log that a window and its workers share."""

from __future__ import annotations

import faulthandler
import logging
from contextlib import suppress
from pathlib import Path

from memdesk.model.stores import without_passwords

_LARGEST = 1 << 20


def log_path(home: Path) -> Path:
    return home / "memdesk.log"


class _WithoutPasswords(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_passwords(super().format(record))


def start_log(home: Path, role: str) -> None:
    """Start logging, if the file can be written. The window starts first, so it sets a large old log aside."""
    path = log_path(home)
    with suppress(OSError):
        if role == "window" and path.exists() and path.stat().st_size > _LARGEST:
            with suppress(OSError):  # on Windows, another process may have it open
                path.replace(path.with_suffix(".log.1"))
        if not path.exists():
            path.touch(mode=0o600)
        handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
        handler.setFormatter(_WithoutPasswords(f"%(asctime)s {role} %(levelname)s %(message)s"))
        logging.getLogger("memdesk").addHandler(handler)
        logging.getLogger("memdesk").setLevel(logging.INFO)
        if handler.stream:
            faulthandler.enable(handler.stream)


def end_log(home: Path) -> None:
    """Close the log in this folder, if it is open. Windows deletes no folder with an open file in it."""
    logger = logging.getLogger("memdesk")
    for handler in list(logger.handlers):
        if isinstance(handler, logging.FileHandler) and Path(handler.baseFilename) == log_path(home):
            faulthandler.disable()
            logger.removeHandler(handler)
            handler.close()
