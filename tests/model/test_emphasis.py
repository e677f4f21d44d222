"""Stars and underscores that are no emphasis stay, wherever a text is shown or quoted."""

import pytest

from memdesk.model.emphasis import without_emphasis
from memdesk.views.markdown import to_html
from memdesk.views.pages import Mode, Scope
from memdesk.views.rows import rows_for
from tests.support.frameworks import agents_session

NO_EMPHASIS = [
    "10**3",
    "2**16 and 2**8",
    "x ** 2 + y ** 2",
    "(a+b)**2 + (c+d)**2",
    "α**2 + β**2",
    "a*b*c",
    "a * b * c",
    "f(*args, **kwargs)",
    "f(**a,**b)",
    "take *args and **kwargs",
    "__init__ and __new__",
    "obj.__class__.__name__",
    "band_gap_ev, _private",
    "src/**/a/**/*.py",
    "*.py or *.md",
    "π* and σ* orbitals",
]


@pytest.mark.parametrize("text", NO_EMPHASIS)
def test_what_is_no_emphasis_stays_in_plain_and_in_rendered_text(text):
    assert (without_emphasis(text), to_html(text)) == (text, f"<p>{text}</p>")


@pytest.mark.parametrize(
    ("text", "plain", "html"),
    [
        ("**Note:** hot", "Note: hot", "<strong>Note:</strong> hot"),
        ("(*in situ*), _in vivo_", "(in situ), in vivo", "(<em>in situ</em>), <em>in vivo</em>"),
        ("**2**16** rows", "2**16 rows", "<strong>2**16</strong> rows"),
        ("***all***", "all", "<strong><em>all</em></strong>"),
        ("**a *b***", "a b", "<strong>a <em>b</em></strong>"),
        ("*a **b** c*", "a b c", "<em>a <strong>b</strong> c</em>"),
        ("__two words__", "two words", "<strong>two words</strong>"),
        ("*args are *not* named", "*args are not named", "*args are <em>not</em> named"),
        ("`**a**` and **`b*`**", "`**a**` and `b*`", "<code>**a**</code> and <strong><code>b*</code></strong>"),
        ("这是**重要**的", "这是重要的", "这是<strong>重要</strong>的"),
    ],
)
def test_emphasis_is_stripped_or_rendered(text, plain, html):
    assert (without_emphasis(text), to_html(text)) == (plain, f"<p>{html}</p>")


def test_rows_and_titles_keep_a_power(library, workspace, home):
    (path := home / "notes.md").write_text("- **Use** 2**16 points\n  - or 2**8\n")
    library.add(path)
    ids = [record.id for record in library.search("")]
    rows = rows_for(workspace, Scope(Mode.SEARCH), ids)
    assert sorted((row.title, row.text) for row in rows) == [
        ("Use 2**16 points", "or 2**8"),
        ("notes.md", "Use 2**16 points"),
    ]


def test_summaries_and_proposals_keep_a_power(library, home):
    said = ["We **always** use 10**3 steps.", "The mesh has a*b*c points."]
    agents_session(path := home / "talk.db", "s", [{"role": "user", "content": text} for text in said])
    library.add(path)
    summary = library.summary(path, pin_count=0, recent_count=0).text
    assert summary.splitlines()[1:] == ["- user: We always use 10**3 steps.", "- user: The mesh has a*b*c points."]
    assert [proposal.text for proposal in library.proposals(path)] == ["We always use 10**3 steps."]


def test_a_product_is_no_copy_of_a_power(library, home):
    (path := home / "notes.md").write_text("- The mesh has 2*8 points\n- The mesh has 2**8 points\n")
    library.add(path)
    assert [finding for finding in library.check() if finding.check == "duplicate"] == []
