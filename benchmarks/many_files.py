"""Speed with thousands of transcripts, side by side with an earlier commit. Linux only.

Both versions are driven through the command and `Library` alone, each in processes of its own.
"""

import io
import json
import os
import statistics
import subprocess
import sys
import tarfile
import time
from typing import NamedTuple
from unittest import mock

import psutil

from benchmarks.sandbox import sandbox
from benchmarks.scale import spread, timed
from benchmarks.transcripts import write_transcripts
from tests.support.helpers import PROGRAM, ROOT

IDLE_SECONDS = 40
TIME_SEARCHES = """
import json, sys, time
from memdesk import Library
with Library() as library:
    times = []
    for query in json.loads(sys.argv[1]) * 3:
        started = time.perf_counter()
        library.search(query)
        times.append(1000 * (time.perf_counter() - started))
print(json.dumps(times))
"""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def command(*arguments):
    started = time.perf_counter()
    process = subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, arguments
    return Usage(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def search_times(queries):
    return json.loads(subprocess.check_output([sys.executable, "-c", TIME_SEARCHES, json.dumps(queries)]))


def versions(box, commit):
    """Make each version the one that new processes run, with a data folder of its own, and give its name."""
    folders = {"now": ROOT}
    if commit:
        archive = subprocess.check_output(["git", "archive", commit, "app"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(box.root / "earlier", filter="data")
        folders = {commit: box.root / "earlier", **folders}
    for name, folder in folders.items():
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "app"], check=True)
        with mock.patch.dict(os.environ, PYTHONPATH=str(folder / "app"), MEMDESK_HOME=str(box.root / f"data-{name}")):
            yield f"  {name:<8}"


def words_in(prose):
    """Queries of one word, which `rg` can search for too."""
    queries = prose.queries()
    return [query for sort in ("rare", "common", "prefix", "substring") for query in queries[sort] if " " not in query]


def usual(box, commit):
    print("2,000 transcripts of 100 messages", flush=True)
    words = words_in(write_transcripts(box.stores, 2000, 100))
    for name in versions(box, commit):
        first = command("add", box.stores)
        print(f"{name} first index {first.seconds:.1f} s, on {first.cpu_seconds / first.seconds:.2f} cores")
        whole = statistics.median(command("search", word).seconds for word in words[::2])
        print(f"{name} memdesk search {whole:.2f} s; Library.search {spread(search_times(words))}", flush=True)


def million(box, commit):
    print("1,000 transcripts of 1,000 messages", flush=True)
    words = words_in(write_transcripts(box.stores, 1000, 1000))

    def grep(word):
        subprocess.run(["rg", "-i", "-c", "-F", "--hidden", "--", word, box.stores], capture_output=True)

    for name in versions(box, commit):
        first = command("add", box.stores)
        own, scan = search_times(words), statistics.median(timed(grep, word) for word in words)
        print(f"{name} first index {first.seconds:.0f} s; Library.search {spread(own)}")
        print(f"{name} rg -i -c: median {scan:.0f} ms ({scan / statistics.median(own):.1f}x)", flush=True)


def idle(box, commit):
    print("watch at rest, with 5,000 transcripts in 250 folders", flush=True)
    write_transcripts(box.stores, 5000, 4, projects=250)
    for name in versions(box, commit):
        command("add", box.stores)
        watching = box.watch()
        process = psutil.Process(watching.process.pid)
        before = sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        print(f"{name} {(sum(process.cpu_times()[:2]) - before) / IDLE_SECONDS:.2%} of a core", flush=True)
        watching.end()


def large(box, commit):
    write_transcripts(box.stores, 1, 5430, result_length=13_000)
    print(f"One transcript of {sum(p.stat().st_size for p in box.stores.rglob('*.jsonl')) / 1e6:.0f} MB", flush=True)
    for name in versions(box, commit):
        first = command("add", box.stores)
        print(f"{name} peak memory {first.peak_mb:.0f} MB, in {first.seconds:.1f} s", flush=True)


TRIALS = {"usual": usual, "idle": idle, "large": large, "million": million}


def main(*arguments):
    """The arguments are names of trials, by default all, and the commit to compare with, by default none."""
    commit = next((argument for argument in arguments if argument not in TRIALS), None)
    for name in [argument for argument in arguments if argument in TRIALS] or TRIALS:
        with sandbox() as box:
            TRIALS[name](box, commit)
