"""Units of measurement: which ones are known, how they are spelled, and converting between them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

_PREFIXES = ("", "G", "M", "k", "c", "m", "µ", "μ", "u", "n", "p")
_SCALED = ("eV", "J", "Pa", "Hz", "V", "A", "W", "S", "mol", "M", "L", "g", "m", "s", "Ah", "Da")
# The units that are looked for in running text, each with its base. Pint knows many more, but among them are "in",
# "at" and "a". eV and J stay apart: a mole of formula units is not a mole of atoms.
UNITS = {
    **{
        prefix + base: base for base in _SCALED for prefix in _PREFIXES if prefix + base not in ("us", "pM", "um", "cs")
    },
    **dict.fromkeys(("K", "°C", "°F"), "K"),
    **dict.fromkeys(("min", "h"), "s"),
    **dict.fromkeys(("Ry", "Ha"), "eV"),
    **dict.fromkeys(("cal", "kcal"), "J"),
    **dict.fromkeys(("bp", "kb"), "bp"),
    "Å": "m",
    "bar": "Pa",
    "%": "%",
}
# Also known directly after a number, where they cannot be taken for words.
_MORE_UNITS = ("kbar", "mbar", "atm", "Torr", "angstrom", "Wh", "kWh", "ppm")
_LARGEST = 1e200
_NAMES_IN_PINT = {"Ha": "hartree", "bp": "count", "kb": "kilocount", "Å": "angstrom", "%": "percent"}
_SYMBOL = r"(?:[^\W\d_]|[°%])(?:[^\W\d_]|\.){0,11}"
_FACTOR = rf"{_SYMBOL}(?:\^?[-−⁻]?[1-4¹²³⁴])?"
# A pattern for a unit such as eV, g/cm³ or "eV per atom".
UNIT = rf"{_FACTOR}(?:(?: ?/ ?|[·*]| per ){_FACTOR}){{0,3}}"
_PARTS = re.compile(rf"([/·*]?)({_SYMBOL})(-?\d)?")


class Conversion(NamedTuple):
    factor: Fraction = Fraction(1)
    offset: Fraction = Fraction(0)

    def of(self, number: float) -> float:
        """It works on the number as written, so that -1870 meV is exactly -1.87 eV."""
        if self.factor == 1 and not self.offset:
            return number
        if not math.isfinite(number) or abs(number) > _LARGEST:
            return number * float(self.factor)
        return float(Fraction(repr(number)) * self.factor + self.offset)


@lru_cache(1024)
def usual_spelling(unit: str) -> str:
    """One spelling for "eV per atom" and "eV / atom", and for "cm³" and "cm^3"."""
    plain = unicodedata.normalize("NFKC", unit).replace("−", "-").replace("^", "").strip()
    return re.sub(" ?/ ?| per ", "/", plain)


def is_known(unit: str) -> bool:
    """Whether the unit starts with one of UNITS."""
    first = _PARTS.match(usual_spelling(unit))
    return first is not None and (first[2] in UNITS or first[2] in _MORE_UNITS)


def unit_meant(typed: str, among: Collection[str]) -> str | None:
    """The unit that a word after a number stands for: one of these or a known one, also in another case."""
    typed = usual_spelling(typed)
    if typed in among or is_known(typed):
        return typed
    first, slash, rest = typed.partition("/")
    # Of meV and MeV, the one that starts as typed comes first.
    known = sorted((unit for unit in (*UNITS, *_MORE_UNITS) if len(unit) > 1), key=lambda unit: unit[0] != first[0])
    alike = (unit for unit in (*among, *(each + slash + rest for each in known)) if unit.lower() == typed.lower())
    return next(alike, None)


def base_of(unit: str) -> str:
    """The unit without its prefix: eV/atom for meV/atom."""
    first, slash, rest = unit.partition("/")
    return UNITS.get(first, first) + slash + rest


def unit_in_name(name: str) -> str:
    """A field's name may hold its unit, as band_gap_eV, density_g_cm3 and energy_eV_per_atom do."""
    parts = re.split(r"[_.]", name)
    start = next((n for n, part in enumerate(parts) if n and part in UNITS and part not in ("A", "m", "s")), 0)
    if not start or parts[start - 1] == "per":
        return ""
    unit = parts[start]
    for before, part in pairwise(parts[start:]):
        if before == "per" or part == "atom" or part.rstrip("23") in UNITS:
            unit += f"/{part}"
        elif part != "per":
            break
    return unit


@lru_cache(1024)
def conversion(source: str, target: str) -> Conversion | None:
    """How a number in one unit becomes one in the other. None if they measure different things, or are unknown."""
    if source == target:
        return Conversion()
    if not (re.fullmatch(UNIT, source) and re.fullmatch(UNIT, target)):
        return None
    (known, unknown), (other_known, other_unknown) = _for_pint(source), _for_pint(target)
    if unknown != other_unknown:
        return None
    try:
        zero, one = (Fraction(_registry().convert(Fraction(number), known, other_known)) for number in (0, 1))
    except (TypeError, ValueError, AttributeError):  # Pint's errors derive from these
        return None
    return Conversion(one - zero, zero)


def _for_pint(unit: str) -> tuple[str, list[tuple[str, int]]]:
    """The part of a unit that Pint knows, and the rest, such as "per atom"."""
    known, unknown = [], []
    for joint, symbol, exponent in _PARTS.findall(unit):
        name, power = _NAMES_IN_PINT.get(symbol, symbol), int(exponent or 1) * (-1 if joint == "/" else 1)
        if "." not in name and _registry().parse_unit_name(name.replace("°", "degree")):
            known.append(name if power == 1 else f"{name} ** {power}")
        else:
            unknown.append((symbol, power))
    return " * ".join(known), sorted(unknown)


@cache
def _registry() -> Any:
    import pint  # takes half a second to load

    # With fractions, 212 °F is exactly 100 °C.
    return pint.UnitRegistry(non_int_type=Fraction)
