import pytest

from memdesk.curation.redacting import Redactor
from memdesk.curation.secrets import masked
from tests.curation.test_checks import KEY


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
