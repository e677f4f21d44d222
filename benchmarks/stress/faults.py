"""A change across three stores, cut short at a random point by kill -9, a full disk or withdrawn permissions.

Run as a program of its own, because it forks, and that is safe only without threads.
"""

import os
import random
import resource
import shutil
import signal
import sys
import traceback
from collections import Counter
from contextlib import closing

from benchmarks.sandbox import sandbox, say
from memdesk import Library, MemdeskError
from memdesk.workspace.workspace import Workspace
from tests.support.helpers import SAMPLES, rows_of

QUERIES = ("kind:discovery LiCoO2", "heusler", "sintering")
NOBODY = 65534
_WRITE_PATH = tuple(f"{os.sep}memdesk{os.sep}{name}{os.sep}" for name in ("storage", "writing", "history"))


def change(at_call):
    """Make the change, calling `at_call` at each call on the write path."""

    def profile(frame, event, _):
        if (
            event == "c_call"
            and any(part in frame.f_code.co_filename for part in _WRITE_PATH)
            and "json_splice" not in frame.f_code.co_filename
            and "lines" not in frame.f_code.co_filename
        ):
            at_call()

    with Library() as library:
        records = [library.search(query)[0] for query in QUERIES]
        sys.setprofile(profile)
        try:
            library.delete(*records)
        finally:
            sys.setprofile(None)


def kill(box):
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk(box):
    """From here on no file can grow or be written past its first 100 bytes, as on a disk with no block free."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def withdraw_permissions(box):
    for path in sorted(box.stores.rglob("*"), reverse=True):
        path.chmod(0o555 if path.is_dir() else 0o444)


FAULTS = {each.__name__: each for each in (kill, fill_the_disk, withdraw_permissions)}


def in_child(box, fault, point):
    """Returns 0 if the change was acknowledged, 1 if it was refused, and anything else if it died."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    status, calls = 2, iter(range(10**9))
    try:
        if fault is withdraw_permissions and os.geteuid() == 0:  # permissions mean nothing to root
            for path in (box.root, *box.root.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
            os.setuid(NOBODY)
        change(lambda: next(calls) == point and fault(box))
        status = 0
    except MemdeskError:
        status = 1
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def state_of(box):
    files = sorted(path for path in box.stores.rglob("*") if path.suffix in (".json", ".md", ".db"))
    return {path.name: rows_of(path) if path.suffix == ".db" else path.read_bytes() for path in files}


def one_point(fault, point, old, new):
    with sandbox() as box:
        shutil.copytree(SAMPLES / "crystalyse", box.stores, dirs_exist_ok=True)
        with Library() as library:
            library.add(box.stores)
        status = in_child(box, fault, point)
        for path in box.stores.rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)
        left = state_of(box)
        problems = [f"{name} is neither old nor new" for name in old if left.get(name) not in (old[name], new[name])]
        problems += ["it ended in a traceback"] if status == 2 else []
        with closing(Workspace(None)) as workspace:
            workspace.recover()  # as the next writer does first
        with Library() as library:
            changes, settled = library.history(), state_of(box)
            if (settled, len(changes)) not in ((old, 0), (new, 1)) and not (changes and changes[0].warnings):
                problems.append("the history and the stores disagree")
            if status == 0 and settled != new:
                problems.append("an acknowledged change is missing")
            if changes and library.undo() and state_of(box) != old:
                problems.append("undo did not restore the stores")
        if fault is not withdraw_permissions:  # nothing can be removed from a read-only folder
            problems += [f"{path.name} was left behind" for path in box.stores.rglob(".memory-tmp-*")]
    outcome = "untouched" if left == old else "complete" if left == new else "half done, then settled"
    return outcome, [f"at call {point}: {problem}" for problem in problems]


def main(name, points, seed):
    with sandbox() as box:
        shutil.copytree(SAMPLES / "crystalyse", box.stores, dirs_exist_ok=True)
        with Library() as library:
            library.add(box.stores)
        old, calls = state_of(box), []
        change(lambda: calls.append(None))
        new = state_of(box)
    results = [
        one_point(FAULTS[name], point, old, new) for point in random.Random(seed).sample(range(len(calls)), int(points))
    ]
    outcomes = ", ".join(
        f"{count} {outcome}" for outcome, count in sorted(Counter(outcome for outcome, _ in results).items())
    )
    say([f"{points} of {len(calls)} points: {outcomes}", [problem for _, problems in results for problem in problems]])


def cut_short(name, *, points, seed):
    with sandbox() as box:
        child = box.start(__name__, name, points, seed)
        return child.said[0] if child.finish() == 0 else ("", ["the trial itself failed"])


if __name__ == "__main__":
    main(*sys.argv[1:])
