"""The three blocks that deepcrew puts before a conversation: entries, episodes and the playbook."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from memdesk.frameworks.deepcrew import logs
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Kind, Record
from memdesk.model.values import printable

_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "about and are been being for from how into our she that the them they this was were what when which who whom "
        "why with you your",
    )
)
_RECENCY_WEIGHT = 0.15
_NONE = "(none)"
_HINT = "The conversation so far, one message a line. The last three are the query."


def preview(pairs: Mapping[str, Any], records: Sequence[Record], question: Question) -> Preview:
    of_kind = question.once("kinds", lambda: {kind: [r for r in records if r.kind is kind] for kind in logs.PREFIXES})
    recall = _Recall(pairs, records, question)
    try:
        blocks = [
            recall.entries(),
            recall.episodes(_chosen(of_kind, Kind.EPISODE, question)),
            recall.playbook(_chosen(of_kind, Kind.STRATEGY, question)),
        ]
    except (AttributeError, TypeError, ValueError):
        return Preview(notes=["deepcrew's run would fail here: a stored value has the wrong type."], prompt_hint=_HINT)
    text = printable("\n\n".join("\n".join(lines) for lines in blocks if lines[1:]))
    notes = ["Each block is a system message of its own."]
    return Preview(text, list(recall.marks.values()), notes, prompt_hint=_HINT, ranked=recall.ranked)


def _chosen(of_kind: Mapping[Kind, Sequence[Record]], kind: Kind, question: Question) -> list[Record]:
    """The readable slots of one log."""
    prefix, asked = logs.PREFIXES[kind], question.collection or ""
    names = list(dict.fromkeys(record.collection.removeprefix(prefix) for record in of_kind[kind]))
    if not names:
        return []
    usual = next((name for name in (asked.removeprefix(prefix), "default") if name in names), names[0])
    setting = ("namespace", "Episodes") if kind is Kind.EPISODE else ("playbook", "Playbook")
    log = prefix + question.text(*setting, usual, [*names, _NONE])
    return [record for record in of_kind[kind] if record.collection == log and not record.notice]


class _Recall:
    """Each method gives the lines of one block, headed by its title, and notes which records are in it."""

    def __init__(self, pairs: Mapping[str, Any], records: Sequence[Record], question: Question) -> None:
        self._pairs, self._records, self._question = pairs, records, question
        self._query = " ".join(question.messages[-3:])
        self.ranked: list[str] = []
        # Every record starts as left out, and each block overrules that for its own.
        self.marks = {
            record.id: mark(record, Fate.LEFT_OUT, record.notice or "the agent is set to another part of this store")
            for record in question.to_mark(records)
        }

    def entries(self) -> list[str]:
        has_entries = self._question.once(
            "has entries", lambda: any(r.kind is Kind.ENTRY for r in self._records) or not self._records
        )
        if not self._question.switch("entries", "Search the entries", has_entries):
            return []
        top_k, wanted = self._question.number("top_k", "Entries recalled", 5), self._query.lower()
        lowered = self._question.once(
            "lowered", lambda: [(key, key.lower(), _lower(value)) for key, value in self._pairs.items()]
        )
        keys = sorted(key for key, name, value in lowered if wanted in name or wanted in value)
        matched = set(keys)
        for record in self._question.to_mark(self._records):
            if record.kind is Kind.ENTRY:
                reason = f"only the first {top_k} matches by key are taken"
                missed = "it does not contain the whole query, word for word"
                self.marks[record.id] = mark(record, Fate.LEFT_OUT, reason if record.key in matched else missed)
        by_key = self._question.once("by key", lambda: {record.key: record for record in self._records})
        for record in (by_key[key] for key in keys[:top_k] if key in by_key):
            self.marks[record.id] = mark(record, Fate.GIVEN, "" if record.kind is Kind.ENTRY else "as raw JSON")
            self.ranked.append(record.id)
        return ["Relevant memories:", *(f"[Memory] {key}: {self._pairs[key]}" for key in keys[:top_k])]

    def episodes(self, episodes: list[Record]) -> list[str]:
        if not episodes:
            return []
        meta = logs.read_meta(self._pairs, episodes[0].collection, Kind.EPISODE)
        recall_k = self._question.number("recall_k", "Episodes recalled", 3, least=1)
        capacity = self._question.number("max_episodes", "Size of the ring", meta.size if meta.full else 100, least=1)
        oldest = meta.next if meta.size >= capacity else 0
        episodes.sort(key=lambda episode: (int(episode.key.rpartition(":")[2]) - oldest) % meta.size)

        asked, scored = _terms(self._query), []  # the oldest episode has a recency of 1
        for recency, episode in enumerate(episodes, 1):
            own = _terms(episode.fields["query"]) | {tag.lower() for tag in episode.fields.get("tags", ())}
            reason = "its query and tags share no word with the prompt; its response is not searched"
            if asked & own:
                scored.append(
                    (len(asked & own) / len(asked | own) + recency / len(episodes) * _RECENCY_WEIGHT, recency)
                )
                reason = f"{recall_k} others overlap more with the prompt, or are newer"
            if episode.id in self.marks and self.marks[episode.id].fate is Fate.LEFT_OUT:
                self.marks[episode.id] = mark(episode, Fate.LEFT_OUT, reason)

        lines = ["## Relevant past experience"]
        for episode in (episodes[recency - 1] for _, recency in sorted(scored, reverse=True)[:recall_k]):
            fields = episode.fields
            score = "" if fields.get("score") is None else f", {fields['score']:.2f}"
            gist = (fields.get("reflection") or fields["response"]).strip().replace("\n", " ")
            lines.append(
                f"- [{fields.get('outcome', 'unknown')}{score}] Q: {fields['query'].strip()[:120]} -> {gist[:220]}"
            )
            cut = "its reflection stands in for its response" if fields.get("reflection") else ""
            cut = "it is cut to 220 characters" if gist[220:] else cut
            self.marks[episode.id] = mark(episode, Fate.SHORTENED if cut else Fate.GIVEN, cut)
            self.ranked.append(episode.id)
        return lines

    def playbook(self, strategies: list[Record]) -> list[str]:
        self.ranked += (strategy.id for strategy in strategies)
        self.marks.update((strategy.id, mark(strategy, Fate.GIVEN)) for strategy in strategies)
        said = (
            f"- ({'helpful' if s.fields['kind'] == 'helpful' else 'avoid'}) {s.fields['content']}" for s in strategies
        )
        return ["## Known strategies for this task", *said]


def _lower(value: Any) -> Any:
    """None for what is no text, so that searching it fails, as it does in deepcrew."""
    return value.lower() if isinstance(value, str) else None


def _terms(text: str) -> set[str]:
    return set(re.findall("[a-z0-9]{3,}", text.lower())) - _STOP_WORDS
