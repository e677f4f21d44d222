import subprocess
import sys
from decimal import Decimal

import pytest

from memdesk.text.quantities import UNITS, Quantity, one_quantity


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("212 °F", "100 °C"),
        ("-40 °F", "-40 °C"),
        ("32 °F", "273.15 K"),
        ("−2450 meV", "-2.45 eV"),
        ("3.9 Å", "0.39 nm"),
        ("90 min", "1.5 h"),
        ("1 Ha", "2 Ry"),
        ("1 kcal/mol", "4.184 kJ/mol"),
        ("2 kb", "2000 bp"),
        ("1 bar", "100 kPa"),
    ],
)
def test_one_value_in_two_units_is_exactly_equal(first, second):
    assert one_quantity(first).equals(one_quantity(second))
    assert one_quantity(second).equals(one_quantity(first))


@pytest.mark.parametrize(("celsius", "agrees"), [("38", True), ("37.8", True), ("37.0", False), ("100", False)])
def test_a_rounded_conversion_agrees(celsius, agrees):
    assert one_quantity("100 °F").agrees(one_quantity(f"{celsius} °C")) is agrees


@pytest.mark.parametrize("other", ["1 eV/atom", "1 eV", "96.485 kJ/atom"])
def test_per_mole_is_not_compared_with_per_atom(other):
    assert not one_quantity("96.485 kJ/mol").is_comparable(one_quantity(other))


def test_every_unit_that_is_looked_for_can_be_converted():
    assert all(Quantity(Decimal(1), unit).in_unit(base) > 0 for unit, base in UNITS.items())


def test_values_in_one_unit_are_compared_without_loading_pint():
    program = (
        "import sys; from memdesk.text.quantities import quantities_in\n"
        "a, b = quantities_in('5 meV or 6 meV'); print(a.equals(b), a.agrees(b), 'pint' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False"] * 3
