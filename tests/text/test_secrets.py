import pytest

from memdesk.text.redacting import Redactor
from memdesk.text.secrets import masked
from tests.support.facts import KEY


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("env:\\n{}\\nnext", KEY),
        ("**Password:** {}", "Tr0ub4dor33"),
        ("**API key**: {}", "aB3dE5fG7hI9jK1l"),
        ("password={}", "sunflower"),
        ("postgres://lab:{}@db/x", "sunflower"),
        ('password: "{}"', "correct horse battery"),
        ("WANDB_TOKEN={}", "9f8e7d6c5b4aZZ21XXaa"),
        ("mysql --password {}", "Tr0ub4dor33"),
        ('MPRester("{}")', "aB3dE5fG7hI9jK1lM3nO5pQ7rS9tU1vW"),
    ],
)
def test_it_is_masked(form, secret):
    assert masked(form.format(secret)) == form.format("[secret]")


@pytest.mark.parametrize(
    "text", ["The password is case-sensitive", "login(password=password)", "api_key=$API_KEY", "PWD=/srv/lab"]
)
def test_talk_of_secrets_is_left(text):
    assert masked(text) == text


def test_escaped_line_breaks_and_numbers_hide_nothing_from_redaction():
    value = {"out": str(["a\nlab@example.org\n/home/lab7/x\nBluefin", "lab%40example.org"]), "password": 48151623}
    (redactor := Redactor(["Bluefin"])).learn(value)
    result = str(redactor.redacted(value))
    assert [text for text in ("example.org", "lab7", "Bluefin", "48151623") if text in result] == []
    assert redactor.left_in(b"on Bluefin") == 1


def test_an_address_inside_another_goes_with_it_and_two_keys_stay_two():
    value = {"/home/ana": "ana@example.org", "/home/bert": "joana@example.org.uk"}
    (redactor := Redactor()).learn(value)
    assert redactor.redacted(value) == {"~": "redacted-email-0", "~ 2": "redacted-email-2"}


def test_listed_words_match_whole_in_any_case_and_over_line_breaks():
    redactor = Redactor(["Ana  Müller", "İz", "Blue"])
    assert redactor.redacted("Hi  ANA \n  MÜLLER,  iz  and Bluefin, blue.") == (
        "Hi  redacted-word-1,  redacted-word-3  and Bluefin, redacted-word-2."
    )


@pytest.mark.parametrize("codec", ["cp1252", "utf-16", "utf-16-be"])
def test_what_is_left_is_seen_in_any_encoding(codec):
    (redactor := Redactor(["Müller"])).learn("jörg@example.org")
    assert redactor.left_in("Ask Müller or jörg@example.org".encode(codec)) == 2


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ("患者の", "山田太郎", "は"),
        ("", "김철수", "는"),
        ("病人", "张伟", "住在"),
        ("คุณ", "สมชาย", "มา"),
        ("の", "Smith", "は"),
    ],
)
def test_a_listed_name_is_found_where_words_run_together(before, name, after):
    redactor = Redactor([name])
    assert redactor.redacted(before + name + after) == f"{before}redacted-word-1{after}"
    assert redactor.left_in((before + name + after).encode()) == 1


def test_an_address_and_a_home_are_found_where_words_run_together():
    (redactor := Redactor()).learn(text := "あ" * 70 + "ana@example.orgは/home/ana")
    assert redactor.redacted(text) == "あ" * 70 + "redacted-email-0は~"
