"""Numbers with their units in running text, so that −2450 meV is known for -2.45 eV."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import NamedTuple

from memdesk.model.errors import InvalidEditError

_PREFIXES = {"": 0, "G": 9, "M": 6, "k": 3, "c": -2, "m": -3, "µ": -6, "μ": -6, "u": -6, "n": -9, "p": -12}
_SCALED = ("eV", "J", "Pa", "Hz", "V", "A", "W", "S", "mol", "M", "L", "g", "m", "s", "Ah", "Da")
# Each unit's base, the factor to it, and the offset.
_UNITS: dict[str, tuple[str, Decimal, Decimal]] = {
    **{
        prefix + base: (base, Decimal(10) ** power, Decimal(0))
        for base in _SCALED
        for prefix, power in _PREFIXES.items()
        if prefix + base not in ("us", "pM", "um", "cs")
    },
    **{
        name: (base, Decimal(factor), Decimal(offset))
        for name, base, factor, offset in (
            ("K", "K", 1, 0),
            ("°C", "K", 1, "273.15"),
            ("Å", "m", "1e-10", 0),
            ("min", "s", 60, 0),
            ("h", "s", 3600, 0),
            ("Ry", "eV", "13.605693", 0),
            ("Ha", "eV", "27.211386", 0),
            ("cal", "J", "4.184", 0),
            ("kcal", "J", 4184, 0),
            ("bp", "bp", 1, 0),
            ("kb", "bp", 1000, 0),
            ("bar", "Pa", 100_000, 0),
            ("%", "%", 1, 0),
            ("°F", "°F", 1, 0),
        )
    },
}
_QUANTITY = re.compile(
    r"(?<![\w.^/])(?:(?<!\d[-−–:,])|(?<=,)(?=[-−]))"
    r"((?:(?<![\w)])[-−–+])?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,30})(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?)"
    rf"(?:(?:\*\*|\$| ?± ?[\d.]+)?[ \xa0\u202f]?"
    rf"({'|'.join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))})(/[\w.]*\w| per \w+)?)?"
    r"(?!\w|[.:/-]\d)"
)


class Quantity(NamedTuple):
    number: Decimal
    unit: str = ""
    per: str = ""  # such as "atom"
    start: int = 0  # of the number in its text
    end: int = 0

    @property
    def base(self) -> str:
        return _UNITS[self.unit][0] if self.unit else ""

    def in_unit(self, unit: str) -> Decimal:
        """As it is, if either has no unit."""
        if not (self.unit and unit):
            return self.number
        (_, factor, offset), (_, other_factor, other_offset) = _UNITS[self.unit], _UNITS[unit]
        return (self.number * factor + offset - other_offset) / other_factor

    def is_comparable(self, other: Quantity) -> bool:
        return all(not (a and b) or a == b for a, b in ((self.base, other.base), (self.per, other.per)))

    def equals(self, other: Quantity) -> bool:
        """A bare number may be in the other's unit, or in its base."""
        bare, given = sorted((self, other), key=lambda each: bool(each.unit))
        units = [bare.unit] if bare.unit else ["", given.base]
        return self.is_comparable(other) and any(given.in_unit(unit) == bare.number for unit in units)

    def agrees(self, other: Quantity) -> bool:
        """Also where one is the other, rounded."""
        return any(
            abs(b.in_unit(unit) - a.number) * 2 <= Decimal(10) ** int(a.number.as_tuple().exponent)
            for a, b in ((self, other), (other, self))
            for unit in ([a.unit] if a.unit else ["", b.base])
        )

    def __str__(self) -> str:
        return f"{self.number:f} {self.unit}{'/' if self.per else ''}{self.per}".strip()


def quantities_in(text: str) -> list[Quantity]:
    return [
        Quantity(
            Decimal(re.sub("[−–]", "-", found[1].replace(",", ""))),
            found[2] or "",
            re.sub("^(/| per )", "", found[3] or ""),
            *found.span(1),
        )
        for found in _QUANTITY.finditer(text)
    ]


def one_quantity(text: str) -> Quantity:
    found = quantities_in(text)
    if len(found) != 1 or text[: found[0].start].strip() or (text[found[0].end :].strip() and not found[0].unit):
        raise InvalidEditError(f"“{text}” is not one number, with a known unit or none, such as -2.45 eV")
    return found[0]


def stored_quantity(name: str, value: float) -> Quantity | None:
    """A field's name may end in its unit, as band_gap_eV does."""
    unit = next((part for part in re.split(r"[_.]", name)[1:] if part in _UNITS and part not in ("A", "m", "s")), "")
    return Quantity(Decimal(repr(value)), unit) if abs(value) < 1e30 else None
