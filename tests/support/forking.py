"""Starting the window's workers as copies of a process that has already imported Memdesk.

Importing takes most of a short test's time. A forked worker is still a process of its own, with the real pipes,
the test's environment and nothing opened yet. `forked_worker.py` stands in for it as the window's child.
"""

import importlib
import marshal
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import contextmanager
from pathlib import Path

_STAND_IN = Path(__file__).with_name("forked_worker.py")
_BACK_END = ("features", "views", "worker", "demo", "text", "formats", "sync")
_LIBRARIES = ("chardet", "detect_secrets.core.scan", "markdown", "pint")


@contextmanager
def worker_command():
    """A command that starts a worker as `python -m memdesk.worker` does."""
    with tempfile.TemporaryDirectory(prefix="memdesk-forks-") as folder:
        address = str(Path(folder, "socket"))
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen()
            command = [sys.executable, "-P", __file__, str(listener.fileno())]
            server = subprocess.Popen(command, pass_fds=[listener.fileno()], stdin=subprocess.DEVNULL)
        with server:
            try:
                yield [sys.executable, "-I", "-S", str(_STAND_IN), address]
            finally:
                server.kill()


def _import_back_end():
    from memdesk.storage.files.encoding import encoding_of
    from memdesk.storage.memory import importing

    with importing():
        for name in _BACK_END:
            package = importlib.import_module(f"memdesk.{name}")
            for module in pkgutil.walk_packages(package.__path__, f"memdesk.{name}."):
                importlib.import_module(module.name)
        for name in _LIBRARIES:
            importlib.import_module(name)
        encoding_of("é".encode("cp1252"))  # loads chardet's tables


def _serve(listener):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system then clears away each worker that ends
    while True:
        connection, _ = listener.accept()
        with connection:
            if os.fork() == 0:
                listener.close()
                _become_worker(connection)


def _become_worker(connection):
    from memdesk.worker.main import main

    status = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        _, streams, _, _ = socket.recv_fds(connection, 1, 3)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        arguments, environment, folder = marshal.load(connection.makefile("rb"))
        os.environ.clear()
        os.environ.update(environment)
        time.tzset()
        os.chdir(folder)
        threading.Thread(target=_end_with, args=(connection,), daemon=True).start()
        main(*arguments)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os.write(connection.fileno(), bytes([status]))
        os._exit(status)


def _end_with(connection):
    """The window cancels a job by killing its child, which is the stand-in."""
    connection.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    _import_back_end()
    _serve(socket.socket(fileno=int(sys.argv[1])))
