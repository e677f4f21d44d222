from tests.support.frameworks import deepcrew_file, run


def test_a_prompt_changes_the_agents_view_and_settings_are_kept(start, library, home):
    for key in ("gap one", "gap two"):
        run(deepcrew_file(path := home / ".deepcrew/m.json").store(key, "3.2 eV"))
    library.add(home)
    user = start()
    user.go("entries", "gap two")
    user.tab(view := user.details.agents_view)
    user.type(view.prompt, "what is the gap?")
    assert (view.text.text(), "whole query" in view.verdict.text()) == ("", True)
    user.type(view.prompt, "gap")
    assert view.verdict.text() == "This one is given."
    user.click(view.settings_button)
    user.type(view.inputs["top_k"], "x")
    assert "whole number" in view.problem.text()
    user.type(view.inputs["top_k"], "1")
    assert view.text.text() == library.preview(path, "gap").text == "Relevant memories:\n[Memory] gap one: 3.2 eV"
