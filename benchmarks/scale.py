"""Index, search and edit at one size, each beside its baseline. The window's part is in window_scale.py."""

import itertools
import json
import sqlite3
import statistics
import subprocess
import time
from contextlib import closing

from benchmarks import window_scale
from benchmarks.corpus import Corpus
from benchmarks.sandbox import sandbox
from memdesk import Library
from memdesk.agents import ResearchTools
from memdesk.index import schema
from memdesk.model.id_list import IdList
from memdesk.model.progress import unreported
from memdesk.views.pages import Mode, Scope
from memdesk.worker.api import Api
from memdesk.workspace.workspace import Workspace

COMPARISONS = [
    *("band_gap > 1.5", "band_gap > 5.95", "1 < band_gap < 1.8", "formation_energy < -1000 meV", "band_gap = 7"),
    *("band_gap > 5 formation_energy < -3.9", "band_gap < 0.2 OR formation_energy > -0.1", "cathode band_gap > 3"),
    *("confidence < 0.5", "confidence = 1", "formula = LiCoO2", "created_at > 2026-12", "element:Co band_gap > 5"),
]


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - started)


def spread(times):
    return f"median {statistics.median(times):.1f} ms, p95 {sorted(times)[int(len(times) * 0.95)]:.1f} ms"


def bare_insert(corpus, path):
    with closing(sqlite3.connect(path)) as database, corpus.plain.open(encoding="utf-8") as lines:
        database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
        database.execute(next(table for table in schema.TABLES if "TABLE words" in table))
        numbers = itertools.count(1)
        while batch := lines.readlines(600_000):
            with database:
                database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", zip(numbers, batch, strict=False))


def index(box, corpus, library):
    bare = timed(bare_insert, corpus, box.root / "bare.db") / 1000
    own = timed(library.add, box.stores) / 1000
    stores = library.stores()
    count, size = sum(store.records for store in stores), sum(p.stat().st_size for p in box.own.glob("index.db*"))
    assert library.problems() == []
    print(f"{count:,} records in {len(stores)} stores, {corpus.plain.stat().st_size / 1e6:.0f} MB of text")
    print(f"First index: {own:.1f} s, bare FTS5 {bare:.1f} s ({own / bare:.2f}x)")
    print(f"Disk: {size / count / 1000:.2f} MB per 1,000 records")


def grep(text, path):
    subprocess.run(["rg", "-i", "-c", "-F", "--", text, path], capture_output=True)


def search(corpus, api):
    first, ranked, baseline = {}, {}, []
    for sort, queries in corpus.queries().items():
        for query in queries * 3:
            scope = Scope(Mode.SEARCH, query=query)
            first.setdefault(sort, []).append(timed(api.lists.first_hits, scope))
            ranked.setdefault(sort, []).append(timed(api.lists.listing, scope, None, (), IdList()))
        plain = [query.strip('"') if sort == "phrase" else query.split()[0] for query in queries]
        baseline += [timed(grep, text, corpus.plain) for text in plain]
        print(f"  {sort:<10} first hits {spread(first[sort])}; ranked {spread(ranked[sort])}")
    every = [each for times in first.values() for each in times]
    print(f"First hits: {spread(every)}")
    scan = statistics.median(baseline)
    print(f"rg -i -c: median {scan:.0f} ms ({scan / statistics.median(every):.1f}x)")
    del ranked["phrase"]
    print(f"Ranked, but for phrases: {spread([each for times in ranked.values() for each in times])}")
    hits = [
        i
        for query in ("kind:discovery", "kind:fact", "glacier kind:message")
        for i in api.lists.first_hits(Scope(Mode.SEARCH, query=query)).ids
    ]
    print(f"Open a record or a session: {spread([timed(api.details.page, identifier, None) for identifier in hits])}")


def questions_and_fields(corpus, library):
    library.search("formation_energy < -1000 meV")  # loads Pint
    trials = {
        "--loose": [lambda q=question: library.search(q, loose=True) for question in corpus.questions()],
        "A field comparison": [lambda q=query: library.search(q) for query in COMPARISONS * 3],
        "The same, with the count of what it leaves out": [
            lambda q=query: (library.search(q), library.problems()) for query in COMPARISONS * 3
        ],
        "A message's text field that none has": [lambda: library.search("role = nobody")],
    }
    for name, searches in trials.items():
        print(f"{name}: {spread(list(map(timed, searches)))}", flush=True)


def edit(library, workspace):
    numbers = "SELECT last FROM tiers WHERE tier = 3"
    (before,), times = workspace.index.rows(numbers), []
    for record in library.search("kind:discovery Ti", 500)[::100]:
        times.append(timed(lambda record=record: library.edit(record, set={"band_gap": 9.9})))
    again = workspace.index.rows(numbers)[0][0] - before[0]
    print(f"One edit in the discovery cache: {spread(times)}; {again} records indexed again for {len(times)} edits")


def tools(corpus):
    formulas = list(json.loads(corpus.cache.read_text(encoding="utf-8")))
    with ResearchTools(corpus.cache.parent) as used:
        for number in range(100):
            used.save_to_memory(f"{corpus.words[number + 20]} matters")
        for name, calls in {
            "get_session_context": [()] * 20,
            "search_memory": [(word,) for word in corpus.words[20:40]],
            "search_discoveries": [(query,) for query in (*formulas[:10], *corpus.words[20:28], "CoO2", "absent")],
        }.items():
            print(
                f"Tool {name}, {len(formulas):,} discoveries: {spread([timed(getattr(used, name), *c) for c in calls])}"
            )


def main(size):
    print(f"\n== {size:,} records", flush=True)
    with sandbox() as box:
        corpus = Corpus(box.stores, size)
        with Library() as library, closing(Workspace(None)) as workspace:
            index(box, corpus, library)
            search(corpus, Api(workspace, unreported, lambda: False))
            questions_and_fields(corpus, library)
            edit(library, workspace)
        if size == 100_000:
            tools(corpus)
        window_scale.main(box, corpus, size)
