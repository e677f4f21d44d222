import re

import pytest

from memdesk.views.markdown import render_document, to_html


def test_html_and_placeholders_stay_text():
    html = to_html("<script>alert(1)</script> and <name>\n\n<div>block</div> ![photo](file:///etc/x.png)")
    assert "&lt;script&gt;" in html
    assert "&lt;name&gt;" in html
    assert "&lt;div&gt;" in html
    assert "<img" not in html


def test_lists_read_as_agents_write_them():
    html = to_html("Options:\n- one\n  - nested\n- two").replace("\n", "")
    assert html == "<p>Options:</p><ul><li>one<ul><li>nested</li></ul></li><li>two</li></ul>"


def test_front_matter_is_not_a_heading():
    assert to_html("---\nname: x\n---\nText").startswith("<pre>name: x</pre>")


def test_a_paragraph_that_would_stall_the_converter_is_shown_plain():
    assert "<a " not in to_html("[a](b) " * 5000)


@pytest.mark.parametrize(
    ("text", "outline"),
    [
        ("#1 priority", []),
        ("Today:\n#1 priority\n#todo", []),
        ("####### seven", []),
        ("Title\n=====\n\nPart\n---\n- note\n\n### Last", [(0, 1, "Title"), (3, 2, "Part"), (7, 3, "Last")]),
        ("Title\r\n===\r\ntext", [(0, 1, "Title")]),
        ("---\nname: x\n---\nTitle\n===", [(3, 1, "Title")]),
        ("Text\n\n---\n\n- item\n---", []),
        ("Two lines\nand a rule\n---", []),
        ("```\n# code\nmore\n===\n```\n---\n# Real", [(6, 1, "Real")]),
        ("```\nnever closed\n\n# Real", [(3, 1, "Real")]),
        ("> # quoted\n\n- # in a list\n\n# Real", [(4, 1, "Real")]),
        ("  ## Indented ##\n#\xa0C#", [(0, 2, "Indented"), (1, 1, "C#")]),
    ],
)
def test_the_preview_has_the_headings_of_the_outline(text, outline):
    rendering = render_document(text)
    assert rendering.outline == outline
    assert re.findall(r"<h(\d)>(.*?)</h", rendering.html) == [(str(level), title) for _, level, title in outline]


def test_hashes_without_a_space_stay_in_their_paragraph():
    assert to_html("Today:\n#1 priority") == "<p>Today:<br />\n#1 priority</p>"
