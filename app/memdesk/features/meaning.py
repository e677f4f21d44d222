"""Search by meaning: turning it on, keeping the vectors current, and finding the nearest records."""

from __future__ import annotations

import math
import time
from pathlib import Path

from memdesk.features.feature import Feature
from memdesk.index import embedding
from memdesk.index.lookup import records_by_id
from memdesk.index.matching import matcher
from memdesk.index.query import Query
from memdesk.index.search import passing
from memdesk.index.vectors import embedded_text
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress
from memdesk.model.searches import Meaning
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.workspace import Workspace

# Below these similarities, neighbours are unrelated.
_LEAST_FOR_A_QUERY, _LEAST_FOR_A_RECORD = 0.25, 0.4
_MOST_NEAR, _MOST_FILTERED = 50, 5000


class MeaningFeature(Feature):
    def turn_on(self, folder: PathOrUrl | None = None, *, download: bool = False, messages: bool | None = None) -> None:
        """Use the model in a folder, or download the standard one. With neither, keep the one that is set."""
        workspace, old = self._workspace, self._workspace.settings.meaning()
        if not (folder or download or old.model):
            raise MemdeskError("name a model's folder, or allow the download")
        if folder or not download:
            place = Path(location_of(folder or old.model))
        else:
            place = workspace.home / "model"
            if not (place / "onnx/model_quantized.onnx").exists():
                embedding.download(place)
        embedding.Embedder(place)  # refuses a folder that holds no model
        workspace.settings.set_meaning(Meaning(str(place), old.messages if messages is None else messages))
        workspace.index.touch()

    def turn_off(self) -> None:
        self._workspace.settings.set_meaning(Meaning())
        self._workspace.index.touch()

    def embed(self, seconds: float = math.inf) -> list[str]:
        """Embed the records that are due, for at most so long. Returns a sentence on those that are left, if any."""
        vectors, messages = self._workspace.vectors(), self._workspace.settings.meaning().messages
        total, deadline = vectors.pending(messages), time.monotonic() + seconds
        while time.monotonic() < deadline and vectors.embed_some(messages):
            self._report(Progress("Embedding", max(0, total - vectors.pending(messages)), total))
        return backlog(self._workspace)


def backlog(workspace: Workspace) -> list[str]:
    left = workspace.vectors().pending(workspace.settings.meaning().messages)
    return [f"about {left:,} records are still to be embedded, and are found by their words only"] if left else []


def nearness(workspace: Workspace, query: Query) -> dict[int, float]:
    """The numbers of the records that are near the query in meaning. The nearest comes first, and gets 1."""
    text = " ".join(term.text for term in query.sought)
    near = workspace.vectors().nearest(text, _LEAST_FOR_A_QUERY, _MOST_FILTERED, is_query=True) if text else {}
    room = max(near.values(), default=0) - _LEAST_FOR_A_QUERY + 1e-6
    return {number: (similarity - _LEAST_FOR_A_QUERY + 1e-6) / room for number, similarity in near.items()}


def nearest_to(workspace: Workspace, identifier: str) -> list[str]:
    record = records_by_id(workspace.index, [identifier]).get(identifier)
    text = embedded_text(record.title, record.text) if record else ""
    near = workspace.vectors().nearest(text, _LEAST_FOR_A_RECORD, _MOST_FILTERED) if text else {}
    with matcher(workspace.index, Query()) as match:
        return [other for other in passing(match, list(near)).values() if other != identifier][:_MOST_NEAR]
