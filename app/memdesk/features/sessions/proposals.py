"""Facts worth remembering, proposed from a conversation."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from memdesk.features.sessions.language_model import ask, portions
from memdesk.index.folding import fold
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Part, Record, clip
from memdesk.model.summaries import Endpoint, Proposal
from memdesk.model.values import object_in, printable
from memdesk.text.sentences import sentences

STANDING = re.compile(
    r"\b(?:i|we)(?:'m|'re| am| are| \w+ly)? (?:prefer|like|use|using|work|working|need|want|avoid|study|studying|have"
    r"|decided|chose|agreed|run|screening|analy[sz]ing|don't|do not|can't|cannot)\b"
    r"|\b(?:always|never|remember|from now on|next time|for us|(?:my|our) [\w -]{1,30} (?:is|are))\b",
    re.I,
)
UNIT = r"%|°|[mkMGµμn]?(?:eV|Pa|Hz|mol|[gmsKVAWJLM])\b|h\b|min\b|Å|mAh|ppm"
MEASURE = re.compile(rf"\d ?(?:{UNIT})|[=:] ?[-−]?\d|\d\.\d")
_MOST_PROPOSALS = 50
_TASK = (
    "List the facts in this conversation that are worth remembering in later ones: the researcher's preferences, "
    "decisions and results. Each must make sense by itself. Add nothing. Answer with a JSON list of strings only."
)


def proposals_from(
    session: Sequence[Record], known: Iterable[str], endpoint: Endpoint, report: Report
) -> list[Proposal]:
    """Propose facts from the session, leaving out those that the `known` texts already hold."""
    found = _by_model(session, endpoint, report) if endpoint.url else _extracted(session)
    saved = fold("\n".join(known))
    distinct = {fold(proposal.text).rstrip("."): proposal for proposal in found}
    return list(islice((proposal for key, proposal in distinct.items() if key not in saved), _MOST_PROPOSALS))


def _extracted(session: Sequence[Record]) -> Iterator[Proposal]:
    """What the user says of themselves, and any statement of a measured value."""
    for record in session:
        if record.part is not Part.PLAIN:
            continue
        for sentence in sentences(record.text[:20_000]):
            is_worth = MEASURE.search(sentence) or (record.role == "user" and STANDING.search(sentence))
            if is_worth and 15 < len(sentence) < 400 and not sentence.endswith(("?", "？", ":", "|")):
                text = re.sub(r"^(?:please )?remember(?: that|:|,) *", "", sentence, flags=re.I)
                yield Proposal(text, f"extracted from the {record.role}'s words, without a model")


def _by_model(session: Sequence[Record], endpoint: Endpoint, report: Report) -> Iterator[Proposal]:
    parts = portions(session)
    for done, part in enumerate(parts):
        report(Progress(f"Asking {endpoint.model}", done, len(parts)))
        reply = ask(endpoint, _TASK, part)
        facts = (object_in(f'{{"facts": {reply[reply.find("[") : reply.rfind("]") + 1]}}}') or {}).get("facts")
        if not (isinstance(facts, list) and all(isinstance(fact, str) for fact in facts)):
            raise MemdeskError(f"the model {endpoint.model} did not answer with a list of facts: {clip(reply, 120)}")
        yield from (
            Proposal(printable(fact.strip()), f"proposed by {endpoint.model}") for fact in facts if fact.strip()
        )
