"""Making the vector for a memory's new text, with the model that made the store's other vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice

from memdesk.frameworks.mem0.points import Point, Points, blank
from memdesk.model.changes import Delete, Restore, Step, Update
from memdesk.model.records import VECTOR
from memdesk.storage.embedder import Embedder, EmbedderError, Vector, likeness

# How many memories are embedded to test a model. Some may have been edited without one.
_TESTED = 8
_SAME_MODEL = 0.98


class Embedding:
    def __init__(self, points: Points, memories_in: Callable[[str], Iterator[Point]]) -> None:
        self._points, self._memories_in = points, memories_in
        self._samples = cache(self._read_samples)

    def _read_samples(self, table: str) -> list[tuple[str, Vector]]:
        """The first few texts of a table, each with its stored vector."""
        pairs = ((point.payload["data"], self._points.saved_vector(point)) for point in self._memories_in(table))
        vectors = ((text, self._points.vector_in(saved)) for text, saved in pairs if saved)
        return list(islice((pair for pair in vectors if pair[1]), _TESTED))

    def vectors(self, embedder: Embedder | None, table: str, texts: Sequence[str]) -> list[Vector]:
        """The store does not name its model, so the embedder must first reproduce a stored vector."""
        samples = self._samples(table)
        size = len(samples[0][1]) if samples else self._points.size(table)
        if embedder is None:  # a rehearsal, of which nothing is written
            return [blank(size or 1) for _ in texts]
        again = embedder.vectors([text for text, _ in samples], size)
        if samples and all(likeness(new, old) < _SAME_MODEL for new, (_, old) in zip(again, samples, strict=True)):
            raise EmbedderError(f"{embedder.name} is not the one that made this store's vectors")
        return embedder.vectors(texts, size)


def vector_before(step: Step | None, text: str) -> str | None:
    """The vector that a step replaced, if it is of this text. An undo of that step needs no model."""
    before = step.before if step else None
    return before.extra.get(VECTOR) if before and before.fields.get("data") == text else None


def text_to_embed(edit: Update | Delete | Restore) -> str | None:
    """None if the edit needs no new vector."""
    old = edit.expected
    if isinstance(edit, Restore):
        return None if VECTOR in old.extra else old.text
    text = edit.fields.get("data") if isinstance(edit, Update) else None
    return text if isinstance(text, str) and text != old.text and not vector_before(edit.undoes, text) else None
