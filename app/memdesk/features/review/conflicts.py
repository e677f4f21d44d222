"""Values that disagree on the same subject and property, found by hashing what each is about."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations
from typing import NamedTuple

from memdesk.features.insights.patterns import properties_of
from memdesk.features.review.duplicates import in_one_order, said_in, signature
from memdesk.index.folding import fold
from memdesk.index.formulas import formulas_in
from memdesk.model.records import Kind, Record
from memdesk.model.values import is_number, shown
from memdesk.text.quantities import Quantity, quantities_in, stored_quantity
from memdesk.text.sentences import sentences

_PROPERTIES = (
    "band gap|formation energy|energy above hull|melting point|boiling point|density|conductivity|lattice constant"
    "|bulk modulus|voltage|capacity|work function|curie temperature|decomposition temperature"
)
_METHOD = re.compile(
    r"\b(?:PBEsol|PBE0|PBE|HSE|r2SCAN|SCAN|LDA|GGA|GW|G0W0|B3LYP|MACE|DFT|XRD|[Ee]xperiment|[Mm]easured)(?:\w*)(?:\+U)?"
)
_DATE = re.compile(r"\b(?:19|20)\d\d(?:-\d\d){0,2}\b(?![ .]?\d| ?[°KÅ%]| m?eV)")
_QUALIFIER = re.compile(
    r"\b(?:not|above(?! hull)|below|target|doped|strained|film|monolayer|direct|indirect|rutile|anatase|cubic|hexagonal"
    r"|tetragonal|orthorhombic|amorphous)\b"
)
_WORDED = re.compile(r"((?:[Tt]he )?[^,;]{1,40} of [^,;]{1,40} is|(?:[Tt]he )?[Uu]ser lives in) ([\w/-]+)\.?")
_COPULA = re.compile(r"\b(?:is|are)(?:n't)? ")
_DENIAL = re.compile(r"(?: not|n't)\b")
_MOST_COMPARED = 50


class Claim(NamedTuple):
    about: tuple[str, ...]  # the subject, the property, and whatever makes another value no contradiction
    value: Quantity | str
    record: Record
    field: str = ""  # of a discovery


def conflicts(records: Sequence[Record]) -> list[list[Claim]]:
    """Groups of claims that disagree. A user's claims are compared with each other and with those of no user."""
    stored = [claim for record in records if record.kind is Kind.DISCOVERY for claim in _of_discovery(record)]
    names = sorted({*_PROPERTIES.split("|"), *(claim.about[1] for claim in stored if len(claim.about[1]) > 3)}, key=len)
    options = "|".join("[ _-]?".join(map(re.escape, name.split())) for name in names[::-1][:500])
    named = re.compile(rf"\b(?:{options})\b", re.I)
    spellings = {name.replace(" ", ""): name for name in names}
    groups: dict[tuple[str, ...], list[Claim]] = defaultdict(list)
    for claim in chain(stored, *(_of_text(r, named, spellings) for r in records if r.kind is not Kind.DISCOVERY)):
        groups[claim.about].append(claim)

    found = []
    for claims in groups.values():
        if len(claims) < 2:
            continue
        users = sorted({claim.record.user for claim in claims if claim.record.user})
        for user in users or [""]:
            group = [claim for claim in claims if claim.record.user in (None, user)]
            values = list({str(claim.value): claim.value for claim in group}.values())[:_MOST_COMPARED]
            differ = any(_differ(a, b) for a, b in combinations(values, 2))
            if differ and len({claim.record.id for claim in group}) > 1:
                found.append(group)
    return found


def _differ(first: Quantity | str, second: Quantity | str) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return signature(str(first)) != signature(str(second))
    return first.is_comparable(second) and not first.agrees(second)


def _methods(text: str) -> str:
    found = (
        re.sub("(?i)^(?:experiment|measured).*", "measured", name).removesuffix("06") for name in _METHOD.findall(text)
    )
    return " ".join(sorted(set(found)))


def _of_discovery(record: Record) -> Iterator[Claim]:
    properties = properties_of(record)
    method = _methods(" ".join(shown(value) for name, value in properties.items() if name in ("method", "functional")))
    for name, value in properties.items():
        if is_number(value) and (quantity := stored_quantity(name, value)):
            words = [w for w in re.split(r"[_. ]", name) if w not in (quantity.unit, "per", "atom")]
            own = _methods(" ".join(map(str.upper, words)))
            bare = " ".join(word for word in words if not _METHOD.fullmatch(word.upper())).lower()
            yield Claim((fold(record.title, keep_case=True), bare, own or method, ""), quantity, record, name)


def _of_text(record: Record, named: re.Pattern[str], spellings: Mapping[str, str]) -> Iterator[Claim]:
    text = said_in(record)[:4000]
    # Claims are compared only under the same question (in an episode) or the same key (in an entry).
    under = record.title if record.kind in (Kind.ENTRY, Kind.EPISODE) else record.extra.get("subject", "")
    for sentence in map(in_one_order, sentences(text)):
        undated = _DATE.sub(lambda date: " " * len(date[0]), sentence)
        every = quantities_in(undated)
        conditions = [q for q in every if re.search(r"\b(?:at|under|after) $", sentence[: q.start]) and q.unit]
        values = [quantity for quantity in every if quantity not in conditions]
        subjects, properties = formulas_in(sentence) if values else [], named.findall(sentence) if values else []
        if len(subjects) == len(properties) == len(values) == 1:
            name = spellings.get(re.sub("[ _-]", "", properties[0].lower()), properties[0])
            apart = [*map(str, conditions), *_DATE.findall(sentence), *_QUALIFIER.findall(sentence.lower())]
            yield Claim((subjects[0], name, _methods(sentence), " ".join(apart)), values[0], record)
        elif last := _stated(sentence, values or every):
            # Outside chemistry: two sentences conflict if they differ only in their last measured value.
            rest = sentence[last.end :].lstrip().removeprefix(last.unit)
            if (said := signature(f"{sentence[: last.start]} {rest}")).count(" ") > 0:
                yield Claim((said, "", last.base, under), last, record)
        elif worded := _WORDED.fullmatch(sentence):
            yield Claim((signature(worded[1]), "", "word", under), worded[2], record)
        elif _COPULA.search(sentence) and len(sentence) < 200:
            affirmed, denials = _DENIAL.subn("", sentence)
            yield Claim((signature(affirmed), "", "truth", under), "denied" if denials else "affirmed", record)


def _stated(sentence: str, found: Sequence[Quantity]) -> Quantity | None:
    """A bare number is a value only after "is": elsewhere it mostly names a sample or a run."""
    stated = [each for each in found if each.unit or re.search(r"(?:\b(?:is|are)|=) $", sentence[: each.start])]
    return stated[-1] if stated else None
