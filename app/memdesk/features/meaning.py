"""Search by meaning: turning it on, keeping the vectors current, and fusing them with the text ranking."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memdesk.features.sources import location_of
from memdesk.index import embedding
from memdesk.index.lookup import records_by_id
from memdesk.index.query import Query
from memdesk.index.search import passing
from memdesk.index.vectors import embedded_text
from memdesk.model.progress import Progress, Report
from memdesk.model.searches import Meaning

if TYPE_CHECKING:
    from memdesk.workspace.workspace import Workspace

# Below these cosines, MiniLM's neighbours are unrelated.
_LEAST_FOR_A_QUERY, _LEAST_FOR_A_RECORD = 0.25, 0.4
_MOST_NEAR, _MOST_FILTERED = 50, 5000
_FUSION = 60


def turn_on(workspace: Workspace, folder: str | None, messages: bool) -> None:
    """Without a folder, the standard model is downloaded, unless it has been."""
    place = Path(location_of(folder)) if folder else workspace.home / "model"
    if not folder and not (place / "onnx/model_quantized.onnx").exists():
        embedding.download(place)
    embedding.Embedder(place)
    workspace.settings.set_meaning(Meaning(str(place), messages))
    workspace.index.touch()


def turn_off(workspace: Workspace) -> None:
    workspace.settings.set_meaning(Meaning())
    workspace.index.touch()


def catch_up(workspace: Workspace, report: Report, patience: float | None = None) -> None:
    vectors, messages, started = workspace.vectors(), workspace.settings.meaning().messages, time.monotonic()
    total = vectors.pending(messages)
    while (patience is None or time.monotonic() < started + patience) and vectors.embed_some(messages):
        report(Progress("Embedding", max(0, total - vectors.pending(messages)), total))


def backlog(workspace: Workspace) -> list[str]:
    left = workspace.vectors().pending(workspace.settings.meaning().messages)
    return [f"about {left:,} records are still to be embedded, and are found by their words only"] if left else []


def fused(workspace: Workspace, query: Query, by_text: Sequence[str]) -> list[str]:
    """Reciprocal rank fusion: a record that both find comes first. Filters, phrases and exact values hold for both."""
    text = " ".join(term.text for term in query.sought)
    near = workspace.vectors().nearest(text, _LEAST_FOR_A_QUERY, _MOST_FILTERED) if text else []
    scores: dict[str, float] = defaultdict(float)
    for ranking in (by_text, passing(workspace.index, query, near)[:_MOST_NEAR]):
        for rank, identifier in enumerate(ranking):
            scores[identifier] += 1 / (_FUSION + rank)
    return sorted(scores, key=lambda identifier: -scores[identifier])


def similar(workspace: Workspace, identifier: str) -> list[str]:
    record = records_by_id(workspace.index, [identifier]).get(identifier)
    text = embedded_text(record.title, record.text) if record else ""
    near = workspace.vectors().nearest(text, _LEAST_FOR_A_RECORD, _MOST_FILTERED) if text else []
    return [other for other in passing(workspace.index, Query(), near) if other != identifier][:_MOST_NEAR]
