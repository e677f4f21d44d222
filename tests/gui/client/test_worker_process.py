import pytest

from tests.support.helpers import change_json, one

pytestmark = pytest.mark.fresh_workers


def test_a_worker_that_dies_is_started_again(user, crystalyse):
    user.go("discoveries")
    user.window.client.writes.process.kill()
    change_json(crystalyse / "discoveries.json", lambda cache: cache.pop("LiCoO2"))
    user.wait(lambda: len(user.rows()) == 7)


def test_cancelling_one_job_leaves_the_others_to_be_answered(user, library, crystalyse):
    library.new(crystalyse / "memory_default.md", "a" * 40 + "!")
    jobs, answers, started = user.window.client.jobs, [], []
    jobs.ask(lambda api: api.correcting.replace("(a+)+b", "", regex=True), channel="endless", progress=started.append)
    jobs.ask(lambda api: api.snapshots.all(), answers.append, channel="other")
    user.qtbot.waitUntil(lambda: bool(started), timeout=60_000)

    jobs.cancel("endless")

    user.wait(lambda: answers == [[]])


def test_a_job_that_is_cancelled_in_the_queue_never_runs_and_the_worker_stays(user, library):
    jobs, answers = user.window.client.jobs, []
    jobs.ask(lambda api: api.snapshots.all(), answers.append, channel="first")
    jobs.ask(lambda api: api.snapshots.take("unwanted"), channel="second")
    process = jobs.process.processId()

    jobs.cancel("second")

    jobs.ask(lambda api: api.snapshots.all(), answers.append)
    user.wait(lambda: len(answers) == 2)
    assert (answers, jobs.process.processId()) == ([[], []], process)


def test_a_worker_that_may_be_killed_cannot_write(user, library):
    errors = []
    user.window.client.jobs.ask(
        lambda api: api.editing.delete([one(library, "kind:discovery CoO2")]), None, errors.append
    )
    assert "may not write" in str(user.find(lambda: errors)[0])
    assert library.history() == []
