"""Which messages cannot stand without each other."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from memdesk.model.records import Part, Record


def exchanges(session: Sequence[Record]) -> list[list[Record]]:
    """The messages in order, with each result moved into the group of the call that it answers."""
    groups: list[list[Record]] = []
    unanswered: dict[str, list[Record]] = {}
    for record in session:
        if record.part is Part.RESULT and record.call in unanswered:
            unanswered.pop(record.call).append(record)
            continue
        groups.append([record])
        if record.part is not Part.RESULT:
            unanswered.update(dict.fromkeys(filter(None, record.call.split("\n")), groups[-1]))
    return groups


def with_companions(session: Sequence[Record], chosen: Collection[str]) -> list[Record]:
    """The records, and those that must be deleted with them.

    Models refuse a call without its result, a result without its call, and reasoning that leads to nothing.
    """
    records_to_delete = {
        record.id for group in exchanges(session) if any(r.id in chosen for r in group) for record in group
    }
    led_to: list[Record] = []
    for record in reversed(session):
        if record.part is Part.REASONING:
            if led_to and all(later.id in records_to_delete for later in led_to):
                records_to_delete.add(record.id)
            led_to = [record]
        elif record.role != "assistant":
            led_to = []
        elif led_to and led_to[-1].part is Part.REASONING:
            led_to = [record]
        else:
            led_to.append(record)
    return [record for record in session if record.id in records_to_delete]
