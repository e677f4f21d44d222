"""Quoting the commands that the user is given to paste."""

import pytest

from memdesk.model.shell import quoted_for_windows


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\lab\notes.csv", r"C:\lab\notes.csv"),
        (r"C:\my lab\R&D.csv", r'"C:\my lab\R&D.csv"'),
        (r"C:\R&D\notes(1).csv", r'"C:\R&D\notes(1).csv"'),
        ("C:\\R&D\\", r'"C:\R&D\\"'),
    ],
)
def test_what_means_something_to_the_shell_of_windows_is_quoted(word, quoted):
    assert quoted_for_windows(word) == quoted
