from memdesk.views.markdown import to_html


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
