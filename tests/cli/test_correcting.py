"""`trace` and `replace`."""

import pytest


def test_trace_lists_a_negative_value_in_every_spelling(memdesk, notes):
    notes("LiCoO2 has -2.45 eV", "LiCoO₂: −2450 meV", "NaFeO2 has -2.45 eV")
    lines = memdesk("trace", "LiCoO2", "-2.45 eV", "--json").objects
    assert [(line["text"], line["action"]) for line in lines] == [
        ("LiCoO2 has -2.45 eV", "none"),
        ("LiCoO₂: −2450 meV", "none"),
    ]


@pytest.mark.parametrize("to", [["--to", "-2.14"], ["--to=-2.14"]])
def test_trace_takes_negative_numbers(memdesk, notes, to):
    path = notes("LiCoO2 has -2.45 eV")
    assert memdesk("trace", "LiCoO2", "-2.45", *to, "--apply").status == 0
    assert path.read_text(encoding="utf-8") == "- LiCoO2 has -2.14 eV\n"


def test_trace_writes_a_rounded_conversion(memdesk, notes):
    path = notes("Dry ZnO at 25 °C")
    memdesk("trace", "ZnO", "25 °C", "--to", "100 °F", "--apply")
    assert path.read_text(encoding="utf-8") == "- Dry ZnO at 37.8 °C\n"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["trace", "ZnO", "wide"], 1, "is not one number"),
        (["trace", "ZnO", "3 eV", "--to", "3 K"], 1, "cannot stand for"),
        (["trace", "ZnO", "-3", "--apply"], 2, "give the right value with --to"),
        (["trace", "ZnO", "-3", "--to"], 2, "'--to' requires an argument"),
        (["replace", "(", "x", "--regex"], 1, "no valid regular expression"),
        (["replace", "", "x"], 1, "would match everywhere"),
        (["replace", "x"], 2, "Missing argument"),
    ],
)
def test_a_wrong_argument_is_named(memdesk, arguments, status, cause):
    result = memdesk(*arguments)
    assert (result.status, result.out, cause in result.err) == (status, "", True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["co", "Ni"], "- Ni at -1 V\n- Ni gas\n"),
        (["Co", "Ni", "--match-case"], "- Ni at -1 V\n- CO gas\n"),
        (["co", "Ni", "--query", "gas"], "- Co at -1 V\n- Ni gas\n"),
        (["co", "Ni", "--query", "-gas"], "- Ni at -1 V\n- CO gas\n"),
        (["-1", "-2"], "- Co at -2 V\n- CO gas\n"),
        ([r"(\d) V", r"\g<1>000 mV", "--regex"], "- Co at -1000 mV\n- CO gas\n"),
    ],
)
def test_replace_changes_what_its_options_say(memdesk, notes, arguments, expected):
    path = notes("Co at -1 V", "CO gas")
    memdesk("replace", *arguments, "--apply")
    assert path.read_text(encoding="utf-8") == expected
