"""One window for each data folder: a second start hands its paths to the first."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, Signal
from shiboken6 import delete

from memdesk.model.stores import is_url

if TYPE_CHECKING:
    from PySide6.QtNetwork import QLocalSocket

_PATIENCE = 10.0
_LONGEST_SOCKET_PATH = 100


class SingleInstance(QObject):
    started_again = Signal(list)  # with the paths that it was given

    def __init__(self, home: Path) -> None:
        super().__init__()
        self._lock = QLockFile(str(home / "window.lock"))
        self._lock.setStaleLockTime(0)  # stale only once its process has gone
        inside = os.path.realpath(home / "window.socket")
        fits = sys.platform != "win32" and len(os.fsencode(inside)) < _LONGEST_SOCKET_PATH
        self._name = inside if fits else f"memdesk-{hashlib.sha256(os.fsencode(inside)).hexdigest()[:16]}"

    def hand_over(self, paths: Sequence[str]) -> bool:
        """False if there is no first window, or none that answers, as on another machine with the same folder."""
        deadline = time.monotonic() + _PATIENCE
        while not self._lock.tryLock(0) and self._lock.error() == QLockFile.LockError.LockFailedError:
            if self._send([path if is_url(path) else os.path.abspath(os.path.expanduser(path)) for path in paths]):  # noqa: PTH100, PTH111
                return True
            if time.monotonic() > deadline:
                break
            time.sleep(0.1)  # it is still opening, or just closing
        return False

    def _send(self, paths: list[str]) -> bool:
        from PySide6.QtNetwork import QLocalSocket  # not for a first start, whose first paint it would delay

        socket = QLocalSocket(self)
        socket.connectToServer(self._name)
        if not socket.waitForConnected(1000):
            return False
        socket.write(json.dumps(paths).encode() + b"\n")
        return socket.waitForReadyRead(int(_PATIENCE * 1000))

    def listen(self) -> None:
        from PySide6.QtNetwork import QLocalServer

        if self._lock.isLocked() and not self.findChild(QLocalServer):
            server = QLocalServer(self)
            server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
            server.removeServer(self._name)
            server.newConnection.connect(lambda: self._greet(server.nextPendingConnection()))
            server.listen(self._name)

    def _greet(self, socket: QLocalSocket) -> None:
        def receive() -> None:
            if socket.canReadLine():
                paths = json.loads(bytes(socket.readLine().data()))
                socket.write(b"\n")
                socket.flush()
                self.started_again.emit(paths)

        socket.readyRead.connect(receive)
        socket.disconnected.connect(socket.deleteLater)
        receive()

    def release(self) -> None:
        for server in self.children():
            delete(server)
        self._lock.unlock()
