"""Two windows and the command line on one home, while the index is deleted and corrupted under them."""

import json
import random
import shutil
import subprocess

from benchmarks.sandbox import sandbox
from tests.support.helpers import PROGRAM, SAMPLES, change_json, wait_until


def memdesk(*arguments):
    done = subprocess.run([PROGRAM, *map(str, arguments), "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def delete(index, choose):
    index.unlink(missing_ok=True)


def delete_with_its_log(index, choose):
    for path in index.parent.glob("index.db*"):
        path.unlink(missing_ok=True)


def corrupt(index, choose):
    for path in (index, index.with_name("index.db-wal")):
        with path.open("r+b") as file:
            file.write(choose.randbytes(path.stat().st_size))


def one_view(*, rounds, seed):
    choose, problems = random.Random(seed), []
    with sandbox() as box:
        shutil.copytree(SAMPLES / "crystalyse", box.stores, dirs_exist_ok=True)
        cache = box.stores / ".crystalyse/discoveries.json"
        memdesk("add", box.stores)
        windows = [box.start("benchmarks.window_process", "discoveries") for _ in range(2)]
        for number in range(rounds):
            damage = (delete, corrupt, delete_with_its_log)[number % 3]
            for window in windows:
                wait_until(lambda window=window: window.started().ask("rows"))
            damage(box.own / "index.db", choose)
            change_json(
                cache, lambda entries, number=number: entries.update({f"X{number}": {"properties": {"by": "agent"}}})
            )
            memdesk("new", cache, "--key", f"Y{number}", "--text", "by the user")
            stored = sorted(json.loads(cache.read_text()))
            if sorted(record["title"] for record in memdesk("search", "kind:discovery", "--limit", 0)) != stored:
                problems.append(f"after {damage.__name__}, the command line differs from the store")
            for window in windows:
                try:
                    wait_until(
                        lambda w=window, s=stored: (
                            sorted((row or "").partition(":")[0] for row in w.ask("rows") or ()) == s
                        )
                    )
                except AssertionError:
                    problems.append(f"after {damage.__name__}, a window differs from the store")
        if len(memdesk("history")) != rounds:
            problems.append("the history lost or gained a change")
        problems += ["a window failed" for window in windows if window.finish()]
    return f"{rounds} rounds", problems
