"""The materials that a run's tools found."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

from memdesk.frameworks.crystalyse.run_files import CATALOG, OBSERVED
from memdesk.model.values import Fields, object_in, shown

_ELEMENT = re.compile(r"([A-Z][a-z]?)(\d{0,9})")
_AMOUNT = r"(?:\d{1,9}(?:\.\d{1,9})?)?"
_ATOM = f"[A-Z][a-z]?{_AMOUNT}"
_GROUP = rf"\((?:{_ATOM}){{1,20}}+\){_AMOUNT}"
_UNIT = rf"{_ATOM}|{_GROUP}|\[(?:{_ATOM}|{_GROUP}){{1,20}}+\]{_AMOUNT}|·{_AMOUNT}{_ATOM}"
_FULL_FORMULA = re.compile(rf"(?<![\w.])(?:{_UNIT}){{2,20}}+(?!\w)")
# Brackets after a formula may also be a remark, as in LiCoO2(LCO).
_PLAIN_FORMULA = re.compile(r"(?<![\w.])(?:[A-Z][a-z]?\d{0,9}){2,20}+(?!\w)")


def sorted_formula(formula: str) -> str:
    """Crystalyse files a material under its elements in the alphabet's order: LiCoO2 as CoLiO2.

    It ignores fractions and what follows a bracket, so Li0.5CoO2 is CoLi0O2, and Ca(OH)2 is CaHO.
    """
    counts = Counter[str]()
    for element, count in _ELEMENT.findall(formula):
        counts[element] += int(count or 1)
    return "".join(f"{element}{count if count != 1 else ''}" for element, count in sorted(counts.items())) or formula


def spellings_in(texts: Iterable[str]) -> dict[str, str]:
    """For each sorted formula, how these texts first spell it."""
    patterns = (_FULL_FORMULA, _PLAIN_FORMULA)
    formulas = dict.fromkeys(formula for text in texts for each in patterns for formula in each.findall(text))
    return {sorted_formula(formula): formula for formula in reversed(formulas)}


def name_of(material: Fields) -> str:
    return sorted_formula(shown(material.get("composition") or material.get("formula") or ""))


def observations(files: Mapping[str, str]) -> list[Fields]:
    """One for each material of each tool's result, in the order of the results. A damaged line gives an empty one."""
    lines = (object_in(row) or {} for row in files.get(OBSERVED, "").split("\n") if row.strip())
    return [data if isinstance(data := line.get("data"), dict) else {} for line in lines]


def catalogued(files: Mapping[str, str]) -> list[Fields] | None:
    """None if the run has no catalog that can be read. It is written at the end, in older releases as a bare list."""
    with suppress(KeyError, ValueError):
        catalog = json.loads(files[CATALOG])
        materials = catalog.get("materials") if isinstance(catalog, dict) else catalog
        if isinstance(materials, list) and all(isinstance(each, dict) for each in materials):
            return materials
    return None


def merged(observed: Iterable[Fields]) -> list[Fields]:
    """What the catalog will hold: for each material, the first value of each property."""
    found: dict[str, Fields] = {}
    for each in filter(None, observed):
        known = found.setdefault(name_of(each), {})
        known |= {name: value for name, value in each.items() if name not in known}
    return list(found.values())
