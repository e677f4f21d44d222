"""Which turns of a session were taken back, and which queued prompts never became one."""

from __future__ import annotations

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memdesk.formats.chat.messages import Seen
from memdesk.formats.chat.outlines import TAKEN_BACK, Remark

_PARENT = re.compile(rb'"parentUuid": ?("[^"]*"|null)')
_ONLY_QUEUED = "Typed while the agent was at work. It is only in the queue, so the agent may not have been given it."


class Line(NamedTuple):
    uuid: str = ""
    parent: str = ""
    time: str = ""
    is_prompt: bool = False  # the user typed it, and it starts a turn
    said: str = ""  # any text in the user's name
    queued: str = ""  # a prompt that was typed while the agent was at work


Lines = Sequence[tuple[int, Line]]


class Glance(NamedTuple):
    """What some lines show without being parsed."""

    parents: array[int]  # a hash of each line's parent
    has_queue: bool


def glance_at(data: bytes) -> Glance:
    return Glance(array("q", map(hash, _PARENT.findall(data))), b'"enqueue"' in data)


def has_branches(glances: Sequence[Glance]) -> bool:
    """Whether two lines share a parent, which a rewind needs."""
    parents = [glance.parents for glance in glances]
    return sum(map(len, parents)) > len(set[int]().union(*parents))


def taken_back(lines: Lines) -> dict[int, Remark]:
    """A rewind leaves two prompts that follow one turn. The live one is that which the session went on from last.

    Lines also share a parent for parallel tool calls, hooks and commands, so only prompts count.
    """
    turn_of: dict[str, str] = {}  # for each line, the prompt that leads to it, or else the start of its chain
    prompts: dict[str, tuple[str, str]] = {}  # the turn before each prompt, and its time
    latest: dict[str, int] = {}  # the last line of each turn, and later of all the turns that follow from it
    for number, line in lines:
        if not line.uuid or line.uuid in turn_of:
            continue
        turn = turn_of.get(line.parent, line.parent or line.uuid)
        if line.is_prompt:
            prompts[line.uuid] = (turn if line.parent else "", line.time)
            turn = line.uuid
        turn_of[line.uuid], latest[turn] = turn, number
    rivals = defaultdict(list)  # for each turn, the prompts that follow it
    for uuid, (before, _) in reversed(prompts.items()):
        latest[before] = max(latest.get(before, 0), latest[uuid])
        rivals[before].append(uuid)
    live = {before: max(uuids, key=latest.__getitem__) for before, uuids in rivals.items()}
    parents = {line.parent for _, line in lines}
    dropped: set[str] = set()
    for uuid, (before, time) in prompts.items():
        is_replayed = bool(time) and time == prompts[live[before]][1]  # as a compaction may do
        has_lost = uuid != live[before] and not is_replayed and (before or uuid in parents)
        if has_lost or before in dropped:
            dropped.add(uuid)
    return {number: Remark(TAKEN_BACK) for number, line in lines if turn_of.get(line.uuid) in dropped}


def only_queued(lines: Lines) -> dict[int, Remark]:
    """The queued prompts that no later line repeats. Several may be joined into one message."""
    waiting: dict[int, str] = {}
    for number, line in lines:
        if line.queued:
            waiting[number] = line.queued
        elif line.said and waiting:
            earliest = {text: place for place, text in reversed(waiting.items())}
            for text, place in earliest.items():
                if _repeats(line.said, text):
                    del waiting[place]
    return {number: Remark(_ONLY_QUEUED, Seen("user", text=text)) for number, text in waiting.items()}


def _repeats(said: str, queued: str) -> bool:
    is_command = queued.startswith("/") and f"<command-name>{queued.split()[0]}<" in said
    return is_command or f"\n{queued}\n" in f"\n{said}\n" or f">{queued.removeprefix('!').strip()}</" in said
