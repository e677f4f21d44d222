"""What the server answers when the agent searches the graph, or reads all of it."""

from __future__ import annotations

from collections.abc import Sequence

from memdesk.frameworks.mcp_memory.lines import (
    is_entity,
    is_relation,
)
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Record
from memdesk.model.values import Fields, pretty


def preview(lines: Sequence[Fields | None], records: Sequence[Record], question: Question) -> Preview:
    query = " ".join(question.messages).lower()
    all_entities = question.once("entities", lambda: [(_searched_text(e), e) for e in lines if e and is_entity(e)])
    all_relations = question.once("relations", lambda: [line for line in lines if line and is_relation(line)])
    entities = [_only(line, "name", "entityType", "observations") for text, line in all_entities if query in text]
    names = {entity["name"] for entity in entities}

    def is_given(relation: Fields) -> bool:
        return not query or relation["from"] in names or relation["to"] in names

    relations = [_only(line, "from", "to", "relationType") for line in all_relations if is_given(line)]
    text = pretty({"entities": entities, "relations": relations})

    subjects = question.once("subjects", lambda: [(r.extra.get("subject"), r.id) for r in records])
    relation_records = question.once("relation records", lambda: [r for r in records if is_relation(r.fields)])
    ranked = [identifier for subject, identifier in subjects if subject in names]
    ranked += (record.id for record in relation_records if is_given(record.fields))
    given = set(ranked)
    marks = [
        mark(record, Fate.GIVEN)
        if record.id in given
        else mark(record, Fate.LEFT_OUT, record.notice or "nothing in its entity contains the whole query")
        for record in question.to_mark(records)
    ]
    note = f"The answer of {'search_nodes' if query else 'read_graph'}. The agent gets it only if it calls that."
    return Preview(text, marks, [note], prompt_hint="What the agent searches for", ranked=ranked)


def _only(line: Fields, *names: str) -> Fields:
    return {name: line[name] for name in names}


def _searched_text(entity: Fields) -> str:
    return "\0".join([entity["name"], entity["entityType"], *entity["observations"]]).lower()
