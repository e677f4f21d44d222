"""Asking a worker process without ever waiting for it."""

from __future__ import annotations

import logging
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, QProcess, QTimer, Signal
from shiboken6 import isValid

from memdesk.model.errors import CancelledError, MemdeskError
from memdesk.worker.wire import Reply, Request, framed, take_messages

Service = TypeVar("Service")
T = TypeVar("T")

_RESTART_MS = 1000
_LARGE = 1 << 20
_IDLE_MS = 30_000
_CLOSING_PATIENCE_MS = 20_000


log = logging.getLogger(__name__)


def _worker_command() -> list[str]:
    if getattr(sys, "frozen", False):  # the bundle's program for the console, whose pipes work on Windows too
        return [str(Path(sys.executable).with_stem("memdesk")), "--worker"]
    # -P keeps the working folder off the import path, where a user's own markdown.py would shadow ours.
    return [sys.executable, "-P", "-m", "memdesk.worker.main"]


class _Recorder:
    """Stands in for the service, so that a call is type-checked here and run there."""

    def __getattr__(self, method: str) -> Callable[..., tuple[str, tuple[Any, ...]]]:
        return lambda *arguments: (method, arguments)


@dataclass
class _Pending:
    channel: str | None
    owner: QObject | None
    done: Callable[[Any], object] | None
    failed: Callable[[MemdeskError], object] | None


class WorkerProcess(QObject, Generic[Service]):
    told = Signal(object)  # an event that the worker sent unasked
    failed = Signal(object)  # an error that its asker did not handle

    def __init__(self, role: str, home: str, parent: QObject, *, on_demand: bool = False) -> None:
        """One that runs `on_demand` starts at the first request, and ends when it has been idle for a while."""
        super().__init__(parent)
        self._on_demand = on_demand
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(lambda: self._idle.start() if self.busy else self.kill())
        self._numbers = count(1)
        self._pending: dict[int, _Pending] = {}
        self._buffer = bytearray()
        self._arrived: deque[object] = deque()
        self._closing = False
        self.process = QProcess(self)
        self.process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        program, *arguments = _worker_command()
        self.process.setProgram(program)
        self.process.setArguments([*arguments, role, home])
        self.process.readyReadStandardOutput.connect(self._receive)
        self.process.finished.connect(self._on_exit)
        if not on_demand:
            self.process.start()

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    def ask(
        self,
        call: Callable[[Service], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[MemdeskError], object] | None = None,
        *,
        channel: str | None = None,
        owner: QObject | None = None,
    ) -> None:
        """Only the newest request on a channel is answered. No callback runs once `owner` has been deleted."""
        if self._closing:
            return
        self._revive()
        if self._on_demand:
            self._idle.start()
        recorded: Any = call(_Recorder())  # type: ignore[arg-type]
        request = Request(next(self._numbers), recorded[0], recorded[1], channel)
        if channel:
            self.forget(channel)
        self._pending[request.number] = _Pending(channel, owner, done, failed)
        self.process.write(framed(request))

    def keep_running(self, wanted: bool) -> None:
        """For one that runs on demand, and has work of its own."""
        if wanted == self._on_demand:
            self._on_demand = not wanted
            self._idle.stop()
            self._revive() if wanted else self.kill()

    def awaits(self, channel: str) -> bool:
        return any(asked.channel == channel for asked in self._pending.values())

    def forget(self, channel: str) -> None:
        self._pending = {number: asked for number, asked in self._pending.items() if asked.channel != channel}

    def kill(self) -> None:
        """Drop all that it was asked. Only for one that writes to no store."""
        was_closing, self._closing = self._closing, True
        self._pending.clear()
        if self.process.state() != QProcess.ProcessState.NotRunning:
            self.process.waitForStarted()
            self.process.kill()
            self.process.waitForFinished()
            self.process.readAllStandardOutput()
        self._buffer.clear()
        self._closing = was_closing

    def finish(self) -> None:
        """Let it complete what it was asked, so that no save is cut short."""
        self._closing = True
        self._pending.clear()
        self.process.closeWriteChannel()

    def wait(self) -> None:
        if self.process.state() != QProcess.ProcessState.NotRunning and not self.process.waitForFinished(
            _CLOSING_PATIENCE_MS
        ):
            self.process.kill()
            self.process.waitForFinished()

    def _receive(self) -> None:
        self._buffer += self.process.readAllStandardOutput().data()
        size = len(self._buffer)
        self._arrived += take_messages(self._buffer)
        # After unpacking megabytes, the window paints before it takes them on.
        QTimer.singleShot(2, self, self._pass_on) if size - len(self._buffer) > _LARGE else self._pass_on()

    def _pass_on(self) -> None:
        while self._arrived and not self._closing:
            message = self._arrived.popleft()
            if isinstance(message, Reply):
                self._deliver(message)
            else:
                self.told.emit(message)

    def _deliver(self, reply: Reply) -> None:
        asked = self._pending.pop(reply.number, None)
        if asked is None or isinstance(reply.error, CancelledError):
            return
        alive = asked.owner is None or isValid(asked.owner)
        if isinstance(reply.error, MemdeskError):
            (asked.failed if asked.failed and alive else self.failed.emit)(reply.error)
        elif asked.done and alive:
            asked.done(reply.result)

    def _on_exit(self) -> None:
        if self._closing:
            return
        self._buffer.clear()
        log.error("The worker %s ended with status %s", self.process.arguments()[-2], self.process.exitCode())
        error = MemdeskError("Memdesk's background process stopped and is starting again. Check your last change")
        for number in list(self._pending):
            self._deliver(Reply(number, error=error))
        if not self._on_demand:
            QTimer.singleShot(_RESTART_MS, self, self._revive)

    def _revive(self) -> None:
        if not self._closing and self.process.state() == QProcess.ProcessState.NotRunning:
            self.process.start()
