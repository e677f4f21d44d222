"""Numbers with their units in running text, so that −2450 meV is known for -2.45 eV."""

from __future__ import annotations

import re
from decimal import Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from memdesk.model.errors import InvalidEditError
from memdesk.model.units import UNITS, Conversion, conversion, unit_in_name

# A converted number with more digits than this comes from a factor such as 5/9, and is rounded.
_MOST_EXACT_DIGITS, _FEWEST_ROUNDED_DIGITS = 9, 3
_QUANTITY = re.compile(
    r"(?<![\w.^/])(?:(?<!\d[-−–:,])|(?<=,)(?=[-−]))"
    r"((?:(?<![\w)])[-−–+])?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,30})(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?)"
    rf"(?:(?:\*\*|\$| ?± ?[\d.]+)?[ \xa0\u202f]?"
    rf"({'|'.join(map(re.escape, sorted(UNITS, key=len, reverse=True)))})(/[\w.]*\w| per \w+)?)?"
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
        return UNITS[self.unit] if self.unit else ""

    def in_unit(self, unit: str) -> Decimal:
        """The number, converted to this unit. If either unit is empty, the number stays as it is."""
        if not (self.unit and unit) or unit == self.unit:
            return self.number
        factor, offset = conversion(self.unit, unit) or Conversion()
        exact = Fraction(self.number) * factor + offset
        return Decimal(exact.numerator) / exact.denominator

    def rounded_in_unit(self, unit: str) -> Decimal:
        """The number to write in this unit. An inexact conversion is as precise as the original: 100 °F is 37.8 °C."""
        converted = self.in_unit(unit).normalize()
        if converted == self.number or len(converted.as_tuple().digits) <= _MOST_EXACT_DIGITS:
            return converted
        last_digit = Decimal(10) ** int(self.number.as_tuple().exponent)
        precision = self._replace(number=self.number + last_digit).in_unit(unit) - converted
        digits = max(_FEWEST_ROUNDED_DIGITS, converted.adjusted() - precision.adjusted() + 1)
        return converted.normalize(Context(prec=digits))

    def is_comparable(self, other: Quantity) -> bool:
        return all(not (a and b) or a == b for a, b in ((self.base, other.base), (self.per, other.per)))

    def equals(self, other: Quantity) -> bool:
        """A number without a unit is taken to be in the other's unit, or in the base of that unit."""
        bare, given = sorted((self, other), key=lambda each: bool(each.unit))
        units = [bare.unit] if bare.unit else ["", given.base]
        return self.is_comparable(other) and any(given.in_unit(unit) == bare.number for unit in units)

    def agrees(self, other: Quantity) -> bool:
        """Whether the two are equal, or one is the other after rounding."""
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
    return Quantity(Decimal(repr(value)), unit_in_name(name).partition("/")[0]) if abs(value) < 1e30 else None
