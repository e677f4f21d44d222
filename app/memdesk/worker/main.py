"""A worker process of the window. One answers questions; the other parses, indexes, watches and writes.

Two more start on demand, for long jobs and for search by meaning. They are apart because parsing a large file
holds Python's interpreter lock for seconds, and a search must not wait.
"""

from __future__ import annotations

import logging
import os
import queue
import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from memdesk.demo.agent import screen_until
from memdesk.demo.stores import CRYSTALYSE
from memdesk.features import meaning
from memdesk.features.schedules import do_chores
from memdesk.index.database import IndexResetError
from memdesk.model.errors import CancelledError, MemdeskError
from memdesk.model.events import WatchState
from memdesk.model.progress import Progress
from memdesk.worker.jobs import Jobs
from memdesk.worker.reads import Reads
from memdesk.worker.wire import Reply, Request, framed, read_message
from memdesk.worker.writes import Writes
from memdesk.workspace.home import demo_folder
from memdesk.workspace.log import start_log
from memdesk.workspace.workspace import Workspace

log = logging.getLogger(__name__)


class Worker:
    def __init__(self) -> None:
        # Keep the pipe to ourselves, so that a stray print cannot corrupt it.
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._sending = threading.Lock()
        self._requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._newest: dict[str, int] = {}
        self._next_report = 0.0
        self._current: Request | None = None

    def serve(self, role: str, home: str) -> None:
        """Until the window closes its end, having finished every request that came before."""
        threading.Thread(target=self._listen, daemon=True).start()
        with ExitStack() as stack:
            try:
                service: Reads | Writes | Jobs | MemdeskError = self._start(role, home, stack)
            except MemdeskError as error:
                service = error
                self._send(WatchState(failure=str(error)))
            while request := self._requests.get():
                self._current = request
                self._send(self._answer(service, request))

    def _start(self, role: str, home: str, stack: ExitStack) -> Reads | Writes | Jobs:
        workspace = Workspace(home or None)
        stack.callback(workspace.close)
        if role == "meaning":
            threading.Thread(target=self._embed, args=(workspace,), daemon=True).start()
        if role in ("reads", "meaning"):
            return Reads(workspace, self._superseded)
        if role == "jobs":
            return Jobs(workspace, self._report)
        workspace.writer.recover()
        watcher = workspace.watcher(self._send, partial(do_chores, workspace))
        watcher.start()
        stack.callback(watcher.stop)
        return Writes(workspace, watcher)

    def _embed(self, workspace: Workspace) -> None:
        """Tells of its progress; a total of 0 says that it has caught up."""
        if hasattr(os, "nice"):
            os.nice(10)
        told: object = None

        def tell(news: Progress | MemdeskError) -> None:
            nonlocal told
            if repr(news) != repr(told):
                self._send(told := news)

        while True:
            try:
                meaning.catch_up(workspace, tell)
                tell(Progress("Embedding"))
            except IndexResetError:
                pass
            except MemdeskError as error:
                tell(error)
            time.sleep(1)

    def _listen(self) -> None:
        with os.fdopen(os.dup(0), "rb") as stream:
            while request := read_message(stream):
                if request.channel:
                    self._newest[request.channel] = request.number
                self._requests.put(request)
        self._requests.put(None)

    def _report(self, progress: Progress) -> None:
        if self._superseded():
            raise CancelledError
        if progress.done == 0 or time.monotonic() > self._next_report:
            self._next_report = time.monotonic() + 0.1
            self._send(progress)

    def _superseded(self) -> bool:
        request = self._current
        return bool(request and request.channel and self._newest[request.channel] != request.number)

    def _answer(self, service: Reads | Writes | Jobs | MemdeskError, request: Request) -> Reply:
        if isinstance(service, MemdeskError):
            return Reply(request.number, error=service)
        if self._superseded():
            return Reply(request.number, error=CancelledError())
        try:
            return Reply(request.number, getattr(service, request.method)(*request.arguments))
        except IndexResetError:
            return Reply(request.number, error=CancelledError())  # the rebuild makes the window ask again
        except MemdeskError as error:
            return Reply(request.number, error=error)
        except Exception as error:
            log.exception("%s failed", request.method)
            return Reply(
                request.number,
                error=MemdeskError(f"Memdesk met a fault of its own: {error!r}. Help, then Show the log, has more"),
            )

    def _send(self, message: Any) -> None:
        data = framed(message)
        with self._sending, suppress(OSError):
            self._output.write(data)
            self._output.flush()


def _simulate_agent(home: Path) -> None:
    """Until the window closes its end."""
    stop = threading.Event()

    def await_the_end() -> None:
        os.read(0, 1)
        stop.set()

    threading.Thread(target=await_the_end, daemon=True).start()
    screen_until(demo_folder(home) / CRYSTALYSE, stop)


def main(role: str, home: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the whole group; the window decides when we stop
    start_log(Path(home), role)
    _simulate_agent(Path(home)) if role == "agent" else Worker().serve(role, home)


if __name__ == "__main__":
    main(*sys.argv[1:])
