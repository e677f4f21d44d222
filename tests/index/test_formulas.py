import pytest

from memdesk.index.formulas import elements_of, formulas_in


@pytest.mark.parametrize(
    ("formula", "elements"),
    [
        ("Li₇La₃Zr₂O₁₂", "Li La Zr O"),
        ("Na3V2(PO4)3", "Na V P O"),
        ("CO", "C O"),
        ("Co", "Co"),
        ("Cas9", ""),
        ("TP53", ""),
    ],
)
def test_formulas_parse_into_elements(formula, elements):
    assert elements_of(formula) == elements.split()


def test_words_and_acronyms_are_not_formulas():
    assert formulas_in("In CPUs, BACKUP and H12 (see LiCoO₂), McCoy used Na3V2(PO4)3.") == ["LiCoO2", "Na3V2(PO4)3"]
