"""Whether the cost of a bulk change grows with the work: ten times the records may take twelve times as long."""

import gc
import re
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from benchmarks.growth_stores import STORES, Remarks
from benchmarks.sandbox import sandbox
from memdesk import Library
from memdesk.frameworks.all import registry
from memdesk.model.changes import Create, Delete, Update
from memdesk.workspace.workspace import Workspace
from memdesk.writing.writer import Writer

RECORDS = 500
MOST_GROWTH = 12
RUNS = 3
# A run that has taken this many seconds is not repeated.
LONG_RUN = 60


@contextmanager
def timed(seconds, name, clock=time.process_time):
    gc.collect()
    re.purge()  # or a later run would find the patterns of the first compiled
    started = clock()
    yield
    seconds[name] = clock() - started


def change_in_bulk(store, count):
    """The seconds that each bulk change takes in a store of `count` records, with its history and its indexing."""
    seconds = {}
    texts = [f"Sample {number} was annealed at {300 + number % 700} K under argon" for number in range(count)]
    store_format = registry.named(store.format)
    # A server's share of the work is no CPU time of ours.
    clock = time.perf_counter if store.format == "deepcrew-redis" else time.process_time
    timing = partial(timed, seconds, clock=clock)

    with (
        sandbox() as box,
        Library() as library,
        closing(Workspace(None)) as workspace,
        closing(Workspace(box.root / "other")) as other,
    ):
        writer = Writer(other.journal, other.revisions, other.watches)  # stands for an agent, so it indexes nothing
        location = store.write(box, texts)
        library.add(location, None if "://" in location else store.format)

        def write_from_outside(text):
            new = store.new | ({"key": text} if "key" in store.new else {})
            writer.apply([Create(store=location, format=store.format, text=store.spelled(text), **new)])
            library.stores()

        def records():
            return sorted(library.search("", 0), key=lambda record: (record.collection, record.position, record.id))

        # Every second record, so that no two changes lie side by side.
        edits = [
            Update(record, store_format.with_text(record, store.spelled(f"Corrected {number}")))
            for number, record in enumerate(records()[1::2])
        ]
        with timing("edit"):
            workspace.commit(edits)
        write_from_outside("first")
        with timing("undo edit"):
            library.undo()

        before = records()
        assert len(before) == count + 1
        with timing("delete"):
            library.delete(*before[1::2])
        write_from_outside("second")
        with timing("undo delete"):
            library.undo()

        before = records()
        assert len(before) == count + 2
        writer.apply([Delete(record) for record in before])
        lost = next(entry for entry in library.activity() if entry.step.action == "deleted")
        with timing("restore wipe"):
            library.revert(lost.id, with_the_rest=True)
        assert sorted(record.text for record in records()) == sorted(record.text for record in before)
    return seconds


def redact(count):
    """The seconds that an export takes to replace `count` addresses."""
    seconds = {}
    with sandbox() as box, Library() as library:
        path = box.stores / "notes.md"
        path.write_text("".join(f"- Write to person{number}@lab{number}.org about it\n" for number in range(count)))
        library.add(path)
        for name in ("records.jsonl", "bundle.zip"):
            with timed(seconds, name.partition(".")[0]):
                said = library.export(box.root / name, redact=True)
            assert int(said.rpartition(" ")[2].replace(",", "")) >= count
    return seconds


TRIALS = {name: partial(change_in_bulk, store) for name, store in STORES.items()} | {"redaction": redact}


def best_of(trial, count):
    runs = [trial(count)]
    while len(runs) < RUNS and sum(runs[-1].values()) < LONG_RUN:
        runs.append(trial(count))
    return {name: min(run[name] for run in runs) for name in runs[0]}


def main(*arguments):
    """An argument is the name of a trial, or the smaller number of records."""
    names = [argument for argument in arguments if not argument.isdecimal()] or list(TRIALS)
    count = next((int(argument) for argument in arguments if argument.isdecimal()), RECORDS)
    if unknown := [name for name in names if name not in TRIALS]:
        sys.exit(f"There is no trial “{unknown[0]}”. There are: {', '.join(TRIALS)}")
    failed = []
    print(f"{'Seconds at':<36}{count:>8,}{10 * count:>8,}{'Ratio':>8}")
    with ExitStack() as stack:
        registry.add(Remarks())
        stack.callback(registry.remove, Remarks.name)
        for name in names:
            small, large = best_of(TRIALS[name], count), best_of(TRIALS[name], 10 * count)
            for action in small:
                ratio = large[action] / small[action]
                verdict = "  too slow" if ratio > MOST_GROWTH else ""
                print(
                    f"{name:<23}{action:<13}{small[action]:8.3f}{large[action]:8.3f}{ratio:8.1f}{verdict}", flush=True
                )
                if verdict:
                    failed.append(f"{name} ({action})")
    if failed:
        sys.exit(f"Ten times the records took more than {MOST_GROWTH} times as long: {', '.join(failed)}")
