"""Chemical formulas, as the elements that they really name."""

from __future__ import annotations

import re

from memdesk.index.folding import fold

ELEMENTS = frozenset(
    re.findall(
        "[A-Z][a-z]?",
        "HHeLiBeBCNOFNeNaMgAlSiPSClArKCaScTiVCrMnFeCoNiCuZnGaGeAsSeBrKrRbSrYZrNbMoTcRuRhPdAgCdInSnSbTeIXeCsBaLaCePrNdPm"
        "SmEuGdTbDyHoErTmYbLuHfTaWReOsIrPtAuHgTlPbBiPoAtRnFrRaAcThPaUNpPuAmCmBkCfEsFmMdNoLrRfDbSgBhHsMtDsRgCnNhFlMcLvTsOg",
    )
)
_AMOUNT = r"(?:\d+(?:\.\d+)?)?"
_FORMULA = re.compile(rf"(?:[A-Z][a-z]?{_AMOUNT}|[(\[]|[)\]·]{_AMOUNT})+")
FORMULA_LIKE = re.compile(r"(?<![\w-])[A-Z](?:[A-Za-z\d]|\.\d|\((?:[A-Za-z\d.]+)\))+", re.ASCII)

_CANDIDATE = re.compile(r"(?<![A-Za-z\d])[A-Z](?:[A-Za-z\d]|\.\d|[(\[][A-Z][A-Za-z\d.]*[)\]])*")


def elements_of(formula: str) -> list[str]:
    """The formula's elements. The list is empty unless the whole text is a formula."""
    text = fold(formula, keep_case=True).strip()
    symbols = re.findall("[A-Z][a-z]?", text)
    return list(dict.fromkeys(symbols)) if _FORMULA.fullmatch(text) and ELEMENTS.issuperset(symbols) else []


def formulas_in(text: str) -> list[str]:
    """The formulas that cannot be a word, an acronym or a label: they have two elements and a small letter."""
    found = FORMULA_LIKE.findall(fold(text, keep_case=True))
    plausible = (word for word in found if re.search("[a-z]", word) and not re.fullmatch("[A-Z]+s", word))
    return [word for word in dict.fromkeys(plausible) if len(elements_of(word)) > 1]


def is_compound(word: str) -> bool:
    """More lenient than `formulas_in`: H2O counts too."""
    return len(elements_of(word)) > 1 and bool(re.search(r"[a-z\d]", word)) and not re.fullmatch("[A-Z]+s", word)


def elements_in(text: str, *, only_compounds: bool) -> set[str]:
    """The elements of the formulas in a text. In prose only compounds count, since "In" and "As" are words too."""
    found = _CANDIDATE.findall(fold(text, keep_case=True))
    formulas = filter(is_compound, found) if only_compounds else found
    return {element for formula in formulas for element in elements_of(formula)}
