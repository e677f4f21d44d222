import subprocess

from tests.features.sessions.test_scheduled import said
from tests.features.sessions.test_summaries import chat
from tests.support.frameworks import agents_session
from tests.support.helpers import PROGRAM, wait_until


def test_watch_summarises_and_queues_and_commands_decide(memdesk, home):
    agents_session(path := home / "s.db", "s", chat())
    (notes := home / "notes.md").write_text("", encoding="utf-8")
    memdesk("add", path)
    memdesk("add", notes)
    assert [memdesk("schedule", *words).status for words in ([path], ["--propose"])] == [2, 2]
    wanted = {"place": str(path), "max_messages": 12, "propose": True, "use_model": False}
    assert memdesk("schedule", path, "--max-messages", "12", "--propose", "--json").objects == [wanted]
    agents_session(path, "s", said("I prefer SVG plots.", "I live in Grenoble."))
    with subprocess.Popen([PROGRAM, "watch"], stdout=subprocess.DEVNULL) as watch:
        try:
            wait_until(lambda: len(agents_session(path, "s")) == 8)
        finally:
            watch.terminate()
    plots, place = memdesk("queued", "--json").objects
    assert (memdesk("accept", plots["key"], notes).status, memdesk("skip", place["key"]).status) == (0, 0)
    assert (notes.read_text(encoding="utf-8").strip(), memdesk("queued").out) == ("- I prefer SVG plots.", "")
    assert (memdesk("schedule", path, "--off").status, memdesk("schedule").out) == (0, "")
