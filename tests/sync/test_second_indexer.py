"""Many new stores are read by two processes."""

import pytest

from benchmarks.transcripts import write_transcripts
from memdesk.sync import indexer, second_indexer
from tests.support.helpers import wait_until


@pytest.fixture
def transcripts(home, monkeypatch):
    monkeypatch.setattr(second_indexer, "_LEAST_BYTES", 0)
    monkeypatch.setattr(second_indexer.os, "cpu_count", lambda: 2)
    write_transcripts(home / "lab", 40, 4)
    return home / "lab"


def test_each_store_is_read_once_by_one_of_the_two(library, workspace, transcripts, monkeypatch):
    read_in_batches, read_here = indexer.Indexer._read_in_batches, []

    def after_the_second(self, stores, *others):
        if not read_here:
            wait_until(
                lambda: sum(state.explained is not None for state in workspace.catalog.states()) == 40 - len(stores),
                100,
            )
        read_here.extend(stores)
        return read_in_batches(self, stores, *others)

    monkeypatch.setattr(indexer.Indexer, "_read_in_batches", after_the_second)
    assert [store.records for store in library.add(transcripts)] == [4] * 40
    assert (0 < len(read_here) < 40, len(library.search("", 0))) == (True, 160)


@pytest.mark.parametrize("program", [["no-such-program"], ["false"]])
def test_if_the_second_does_not_run_the_first_reads_all(library, transcripts, monkeypatch, program):
    monkeypatch.setattr(second_indexer, "own_program", lambda role: program)
    assert [store.records for store in library.add(transcripts)] == [4] * 40
